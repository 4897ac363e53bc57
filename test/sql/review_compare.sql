-- dbt_state_compare, on the example's tables.
SELECT doc('run_results') AS run_results, doc('no_change') AS unchanged, doc('model_deleted') AS deleted \gset
\i test/shop.psql
CREATE FUNCTION edited(manifest jsonb, name text, path text[], member jsonb) RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_set(manifest, ARRAY['nodes', 'model.shop.' || name] || path, member)
$$;

SELECT unique_id, status, key, event_time, identical, modified, added, removed, changed_columns, detail
FROM dbt_state_compare(:'prod', :'pr', 'state:modified+');
SELECT * FROM dbt_state_compare(:'prod', :'pr', 'fct_orders', sample => 1, since => '2026-02-09') \gx

-- The default selector, and what the pull request removes.
SELECT unique_id, status FROM dbt_state_compare(:'prod', :'pr');
SELECT unique_id, status FROM dbt_state_compare(:'prod', :'deleted');

-- A model that was not compared never looks unchanged.
CREATE VIEW ci_pr_1.stg_orders AS SELECT * FROM analytics.stg_orders;
CREATE VIEW ci_pr_1.stg_customers AS SELECT * FROM analytics.stg_customers WHERE customer_id > 1;
CREATE VIEW ci_pr_1.calendar AS SELECT date '2026-01-01' + 1 / (i - 1) AS date_day FROM generate_series(1, 2) AS i;
CREATE TABLE ci_pr_1.dim_customers_v1 AS TABLE analytics.dim_customers_v1;
DROP TABLE analytics.dim_customers_v1;
SELECT unique_id, status, removed, detail
FROM dbt_state_compare(:'prod', edited(edited(:'unchanged', 'stg_events', '{schema}', '"analytics"'), 'fct_events', '{database}', '"test"'),
                       'stg_orders stg_customers calendar dim_customers.v1 dim_customers.v2 stg_events fct_events');
SELECT unique_id, status, detail
FROM dbt_state_compare(:'prod', :'pr', 'fct_orders returns stg_events', run_results => :'run_results');
-- Expected: block, block
SELECT status, detail FROM dbt_state_compare(:'prod', :'pr', 'customer_value', run_results => :'run_results'::jsonb || '{"results": []}');

-- Where the key comes from.  Each case has one model, t, with these tests.
CREATE TABLE analytics.t AS SELECT 1 AS a, 2 AS b, 3 AS "C", 4 AS d, 6 AS only_prod, 'x' AS label, 0.1::float8 AS f;
CREATE TABLE ci_pr_1.t AS SELECT 1 AS a, 2 AS b, 3 AS "C", 9 AS d, current_date AS at, 'x' AS label, 0.1000001::float8 AS f;
CREATE FUNCTION compared(node jsonb, tests jsonb DEFAULT '[]', metadata jsonb DEFAULT :'pr'::jsonb -> 'metadata')
RETURNS TABLE (status text, key text[], changed_columns jsonb, detail text) LANGUAGE sql AS $$
    WITH manifests AS (
        SELECT schema, jsonb_build_object('metadata', metadata, 'nodes', jsonb_build_object(
            'model.shop.t', jsonb_build_object('resource_type', 'model', 'name', 't', 'fqn', '["shop", "t"]'::jsonb, 'schema', schema) || node)
            || (SELECT coalesce(jsonb_object_agg('test.shop.' || n, jsonb_build_object(
                    'resource_type', 'test', 'fqn', ARRAY['shop', 'test'], 'depends_on', '{"nodes": ["model.shop.t"]}'::jsonb, 'config', test -> 2,
                    'test_metadata', jsonb_build_object('name', test -> 0, 'kwargs', jsonb_build_object(
                        CASE WHEN jsonb_typeof(test -> 1) <> 'array' THEN 'column_name' WHEN test ->> 0 = 'primary_key' THEN 'column_names'
                             ELSE 'combination_of_columns' END, test -> 1)))), '{}')
                FROM jsonb_array_elements(tests) WITH ORDINALITY AS t (test, n))) AS manifest
        FROM unnest('{analytics,ci_pr_1}'::text[]) AS schema)
    SELECT c.status, c.key, c.changed_columns, c.detail FROM manifests AS prod, manifests AS pr, dbt_state_compare(prod.manifest, pr.manifest, 't') AS c
    WHERE prod.schema = 'analytics' AND pr.schema = 'ci_pr_1'
$$;
SELECT about, (compared(node::jsonb, tests::jsonb)).key FROM (VALUES
    ('a constraint comes first', '{"constraints": [{"type": "primary_key", "columns": ["B", "\"C\""]}]}', '[["unique", "a"]]'),
    ('also on a column', '{"columns": {"b": {"constraints": [{"type": "primary_key"}]}}}', '[["unique", "a"]]'),
    ('then a test', '{"config": {"unique_key": "b"}}', '[["unique", "a"]]'),
    ('two unique columns are two keys', '{"primary_key": ["a", "b"]}', '[["unique", "a"], ["unique", "b"]]'),
    ('the one without NULLs wins', '{}', '[["unique", "a"], ["unique", "b"], ["not_null", "b"]]'),
    ('a combination stays whole', '{"primary_key": ["a"]}', '[["unique_combination_of_columns", ["a", "b"]], ["not_null", "a"]]'),
    ('a test of some rows is none', '{"config": {"unique_key": "b"}}', '[["unique", "a", {"where": "b > 1"}], ["unique", "d", {"enabled": false}]]'),
    ('nor is one of an expression', '{"config": {"unique_key": ["a", "b"]}}', '[["unique", "a || b"]]'),
    ('nor of a column on one side', '{"config": {"unique_key": "a, b"}}', '[["unique", "at"], ["unique", "only_prod"]]'),
    ('nor of one that is left out', '{"meta": {"dbt_state": {"exclude_columns": "a"}}}', '[["unique", "a"], ["unique", "b"]]'),
    ('a snapshot goes by its unique_key', '{"resource_type": "snapshot", "config": {"unique_key": "a"}}', '[["unique", "b"]]'),
    ('dbt_constraints has tests too', '{}', '[["unique", "a"], ["primary_key", "b"]]'),
    ('also of several columns', '{}', '[["primary_key", ["b", "d"]]]'),
    ('the option beats them all', '{"config": {"meta": {"dbt_state": {"key": "c"}}}}', '[["unique", "a"]]')) AS cases (about, node, tests);
SELECT * FROM compared('{}');
ALTER TABLE analytics.t ADD PRIMARY KEY (b, "C");
SELECT * FROM compared('{}');

-- Options, and an event_time that one side lacks.
SELECT c.* FROM unnest(ARRAY[
    '{"meta": {"dbt_state": {"exclude_columns": ["d", "at", "only_prod", "in_other_models"], "tolerance": "1e-3"}}}',
    '{"config": {"event_time": "at"}}', '{"config": {"event_time": "label"}}',
    '{"meta": {"dbt_state": {"exclude_column": ["d"]}}}', '{"meta": {"dbt_state": {"key": ["nothing"]}}}',
    '{"meta": {"dbt_state": {"tolerance": -1}}}', '{"meta": {"dbt_state": []}}']::jsonb[]) AS node, compared(node) AS c;

-- Each model's locks are gone when it is done.
BEGIN READ ONLY;
SELECT count(*) FROM dbt_state_compare(:'prod', :'pr', 'state:modified+');
SELECT count(*) AS locks FROM pg_locks JOIN pg_class ON oid = relation
WHERE pid = pg_backend_pid() AND relnamespace::regnamespace::text IN ('analytics', 'ci_pr_1', 'raw');
COMMIT;

-- A timeout stops the whole call.
CREATE OR REPLACE VIEW ci_pr_1.calendar AS SELECT current_date AS date_day FROM pg_sleep(60);
\set VERBOSITY terse
CREATE TABLE manifests AS SELECT :'prod'::jsonb AS prod, :'pr'::jsonb AS pr;
SET statement_timeout = '500ms';
SELECT status FROM manifests, dbt_state_compare(prod, pr, 'calendar fct_orders');
RESET statement_timeout;

SELECT dbt_state_compare(NULL, pr) FROM manifests;
SELECT dbt_state_compare(prod, pr, '') FROM manifests;
SELECT dbt_state_compare(prod, pr, sample => -1) FROM manifests;
SELECT dbt_state_compare(prod, pr, run_results => pr) FROM manifests;
SELECT dbt_state_compare(prod, pr, since => '2026-02-01', until => '2026-01-01') FROM manifests;
\i test/shop_end.psql
