-- dbt_state_defer, on the example's tables.
SELECT doc('body') AS body, doc('body_values_doubled') AS doubled, doc('unit_test_rows') AS unit_test \gset

-- Each link of a long ephemeral chain reads a table of its own, and the two links before it.
SELECT manifest(VARIADIC array_agg(node)) AS chain
FROM generate_series(1, 200) AS n,
     LATERAL (VALUES (node('model.shop.t' || n, more => '{"schema": "s"}')),
                     (node('model.shop.e' || n, ARRAY['model.shop.t' || n, 'model.shop.e' || n - 1, 'model.shop.e' || n - 2],
                           '{"schema": "s", "config": {"materialized": "ephemeral"}}'))) AS nodes (node) \gset
SELECT selector, count(*) AS parents, sum(cardinality(needed_by)) AS reads
FROM unnest('{e200,e33,e1+}'::text[]) AS selector, dbt_state_defer(:'chain', :'chain', selector) GROUP BY 1 ORDER BY 1;

\i test/shop.psql
DROP SCHEMA ci_pr_1, ci_pr_1_finance CASCADE;
CREATE SCHEMA ci_pr_1;
CREATE OR REPLACE FUNCTION analytics.with_tax(amount numeric) RETURNS numeric RETURN amount * 1.1;

-- Parents are found through ephemeral models, and sources are never deferred.
SELECT * FROM dbt_state_defer(:'prod', :'doubled', 'fct_orders', 'resource_type:test');
SELECT unique_id, needed_by FROM dbt_state_defer(:'prod', :'body');
SELECT count(*) FROM dbt_state_defer(:'prod', :'unit_test', 'unit_test:* exposure:*');

-- Stale documentation dooms nothing, old or new.  A column that comes with an unbuilt edit does.
SELECT jsonb_set(:'prod', '{nodes,model.shop.stg_orders,columns,gone}', '{}') AS stale_prod,
       jsonb_set(:'pr', '{nodes,model.shop.stg_orders,columns,gone}', '{}') AS stale_pr,
       jsonb_set(:'body', '{nodes,model.shop.stg_orders,columns,gone}', '{}') AS stale_edit \gset
SELECT label, problem
FROM (VALUES ('untouched', :'stale_prod'::jsonb, :'stale_pr'::jsonb), ('only documented', :'prod', :'stale_pr'),
             ('edited, and stale before', :'stale_prod', :'stale_edit'), ('edited to add it', :'prod', :'stale_edit')) AS cases (label, prod, pr),
     dbt_state_defer(prod, pr, 'fct_orders')
WHERE unique_id = 'model.shop.stg_orders';

-- The role needs each schema, some column of each relation, and each function.
\set doomed 'SELECT unique_id, resolves_to, needed_by, problem FROM dbt_state_defer(:''prod'', :''pr'', ''revenue_with_tax stg_orders'', ''resource_type:test'')'
BEGIN;
CREATE ROLE regress_builder;
REVOKE EXECUTE ON FUNCTION analytics.with_tax FROM PUBLIC;
SET ROLE regress_builder;
:doomed;
RESET ROLE;
GRANT USAGE ON SCHEMA analytics, raw TO regress_builder;
GRANT SELECT ON ALL TABLES IN SCHEMA analytics TO regress_builder;
GRANT SELECT (id) ON raw.orders TO regress_builder;
GRANT EXECUTE ON FUNCTION analytics.with_tax TO regress_builder;
SET ROLE regress_builder;
:doomed;
ROLLBACK;

-- A missing source or function, and a materialized view without data.
BEGIN;
ALTER TABLE raw.orders RENAME TO old_orders;
ALTER FUNCTION analytics.with_tax RENAME TO old_with_tax;
ALTER TABLE analytics.customer_value RENAME TO old_value;
CREATE MATERIALIZED VIEW analytics.customer_value AS TABLE analytics.old_value WITH NO DATA;
:doomed;
CREATE FUNCTION ci_pr_1.with_tax(numeric) RETURNS numeric RETURN 0;
:doomed WHERE unique_id LIKE 'function.%';

-- A source may name what the same build loads from a seed.
SELECT selector, (SELECT count(problem) FROM dbt_state_defer(:'prod', seeded, selector, 'resource_type:test'))
FROM jsonb_set(:'pr', '{nodes,seed.shop.country_codes}',
               :'pr'::jsonb #> '{nodes,seed.shop.country_codes}' || '{"schema": "raw", "alias": "orders", "relation_name": null}') AS seeded,
     unnest('{stg_orders,stg_orders country_codes}'::text[]) AS selector;
ROLLBACK;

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
