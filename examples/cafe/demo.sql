-- What the example pull request can change, and what it does to the data.
\ir load.sql

SELECT unique_id, column_name, effect, origin_id FROM dbt_state_impact(:'prod', :'pr') WHERE unique_id LIKE 'model.%';

SELECT dbt_state_report(:'prod', :'pr', 'state:affected', run_results => :'run_results') \g (format=unaligned tuples_only=on)
