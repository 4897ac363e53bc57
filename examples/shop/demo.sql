-- What dbt would build for the example pull request.  Run it from the top of the checkout.
CREATE EXTENSION IF NOT EXISTS dbt_state;

\set prod `cat examples/shop/prod/manifest.json`
\set pr `cat examples/shop/pr/manifest.json`

SELECT unique_id, reasons, selected_as, via, depth
FROM dbt_state_select(:'prod', :'pr', 'state:modified+', resource_types => '{model,exposure}')
ORDER BY depth, unique_id;
