-- What the example pull request selects, and what it does to the data.
\ir load.sql

SELECT unique_id, reasons, selected_as, via, depth
FROM dbt_state_select(:'prod', :'pr', 'state:modified+', resource_types => '{model,exposure}')
ORDER BY depth, unique_id;

SELECT dbt_state_report(:'prod', :'pr', 'state:impacted+') \g (format=unaligned tuples_only=on)
