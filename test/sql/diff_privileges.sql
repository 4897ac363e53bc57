-- A caller learns nothing that SELECT would not show.
CREATE SCHEMA diff_privileges;
SET search_path = diff_privileges, public;
CREATE ROLE regress_dbt_reader;
GRANT USAGE ON SCHEMA diff_privileges TO regress_dbt_reader;

CREATE TABLE prod AS SELECT i AS id, i % 2 AS tenant, i AS salary, date '2026-01-01' + i AS at FROM generate_series(1, 4) AS i;
CREATE TABLE ci AS SELECT id, tenant, salary * 2 AS salary, at FROM prod;
CREATE VIEW attempts AS
SELECT call, failure('SELECT * FROM dbt_state_' || call)
FROM unnest(ARRAY[
    $$diff('prod', 'ci')$$,
    $$diff_summary('prod', 'ci', '{id}')$$,
    $$diff('prod', 'ci', '{salary}', columns => '{id}')$$,
    $$diff('prod', 'ci', '{id}', 'at', columns => '{tenant}')$$,
    $$overlap('prod', 'ci', 'at')$$,
    $$schema_diff('prod', 'ci')$$,
    $$diff('prod', 'ci', '{id}', columns => '{tenant}')$$]) AS call;
GRANT SELECT ON attempts, ci TO regress_dbt_reader;

SET ROLE regress_dbt_reader;
SELECT DISTINCT failure FROM attempts;
RESET ROLE;

-- With some columns, only those can be compared or shown.
GRANT SELECT (id, tenant) ON prod TO regress_dbt_reader;
DELETE FROM ci WHERE id = 4;
SET ROLE regress_dbt_reader;
TABLE attempts;
SELECT status, prod_row FROM dbt_state_diff('prod', 'ci', '{id}', exclude_columns => '{salary,at}');
RESET ROLE;

SET ROLE regress_dbt_reader;
SELECT failure($$SELECT dbt_state_bucket_rows('{prod}', '{"columns": ["id"], "encodings": [0], "key_count": 1, "event_time": null,
    "since": null, "until": null, "buckets": "AAAAAA==", "bucket_bits": 0, "skips_buckets": false}', '{id,salary}')$$);
RESET ROLE;

-- Under row security, hidden rows are neither shown, counted nor part of the window.
GRANT SELECT ON prod TO regress_dbt_reader;
ALTER TABLE prod ENABLE ROW LEVEL SECURITY;
ALTER TABLE ci ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON prod USING (tenant = 1);
CREATE POLICY own ON ci USING (tenant = 1);
SET ROLE regress_dbt_reader;
SELECT status, prod_row, ci_row FROM dbt_state_diff('prod', 'ci', '{id}', 'at');
SELECT prod_rows, ci_rows, prod_outside_window FROM dbt_state_diff_summary('prod', 'ci', '{id}', 'at');
SELECT (prod_max AT TIME ZONE 'UTC')::date - date '2026-01-01' AS last_id FROM dbt_state_overlap('prod', 'ci', 'at');
SET row_security = off;
SELECT failure($$SELECT dbt_state_diff('prod', 'ci')$$);
RESET row_security;
RESET ROLE;

-- A grant on a partitioned table or a view is enough, as it is for SELECT.
CREATE TABLE parent (LIKE prod) PARTITION BY RANGE (id);
CREATE TABLE part PARTITION OF parent DEFAULT;
INSERT INTO parent TABLE prod;
CREATE VIEW some_rows AS SELECT * FROM part WHERE id > 1;
GRANT SELECT ON parent, some_rows TO regress_dbt_reader;
SET ROLE regress_dbt_reader;
SELECT status, prod_row FROM dbt_state_diff('parent', 'some_rows');
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA diff_privileges CASCADE;
DROP ROLE regress_dbt_reader;
