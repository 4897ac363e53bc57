-- dbt_state_defer, on the example's tables.
SELECT doc('body') AS body, doc('body_values_doubled') AS doubled, doc('unit_test_rows') AS unit_test \gset
\i test/shop.psql
DROP SCHEMA ci_pr_1, ci_pr_1_finance CASCADE;
CREATE SCHEMA ci_pr_1;

-- Parents are found through ephemeral models, and sources are never deferred.
SELECT * FROM dbt_state_defer(:'prod', :'doubled', 'fct_orders', 'resource_type:test');
SELECT unique_id, needed_by FROM dbt_state_defer(:'prod', :'body');
SELECT count(*) FROM dbt_state_defer(:'prod', :'unit_test', 'unit_test:* exposure:*');

-- What dbt would find only by failing, or never.
CREATE TABLE ci_pr_1.stg_orders AS SELECT order_id, customer_id FROM analytics.stg_orders;
DROP VIEW analytics.stg_payments;
ALTER TABLE analytics.dim_customers_v2 DROP country;
CREATE VIEW ci_pr_1.stg_customers AS SELECT * FROM analytics.stg_customers;
SELECT favor_state, unique_id, resolves_to, relation_name, problem
FROM unnest('{f,t}'::boolean[]) AS favor_state,
     dbt_state_defer(:'prod', :'pr', 'fct_orders customer_value customers_history', favor_state => favor_state);

-- A parent that prod does not have cannot be deferred.
SELECT resolves_to, problem FROM dbt_state_defer(:'prod'::jsonb #- '{nodes,model.shop_utils.calendar}', :'pr', 'metricflow_time_spine');

-- Another database is checked only through schema_map.
SELECT replace(:'prod', '"database":"shop"', '"database":"live"') AS elsewhere \gset
SELECT schema_map, resolves_to, problem
FROM unnest('{NULL,"{\"live.analytics\": \"analytics\"}","{\"live.analytics\": \"nowhere\"}"}'::jsonb[]) AS schema_map,
     dbt_state_defer(:'elsewhere', :'pr', 'metricflow_time_spine', schema_map => schema_map);

-- A breaking change is only a warning here.
SELECT count(*) FROM dbt_state_defer(:'prod', :'pr'::jsonb #- '{nodes,model.shop.dim_customers.v3}', 'state:modified,tag:layer/staging');

\set VERBOSITY terse
SELECT dbt_state_defer(NULL, :'pr');
SELECT dbt_state_defer(:'prod', :'pr', '');
SELECT dbt_state_defer(:'prod', :'pr', favor_state => NULL);
SELECT dbt_state_defer(:'prod', :'pr', schema_map => '[]');
SELECT dbt_state_defer(:'prod', :'pr', schema_map => '{"analytics": "prod_fdw"}');
\i test/shop_end.psql
