-- The small documents that functions take besides artifacts: settings, and the messages between servers.
-- Each of their fields gets each odd value in turn, and each call must give rows or a clear error.
\set home :DBNAME
\set safety_tests `cat test/sql/safety_*.sql`
CREATE DATABASE cafe;
\c cafe
\set ECHO none
\i examples/cafe/load.sql
\i test/mutants.psql
SET client_min_messages = error;
DELETE FROM analytics.orders WHERE order_id > 20;
DELETE FROM ci_pr_1.orders WHERE order_id > 20;
CREATE TABLE a AS
SELECT id, id * 1.5 AS amount, id / 3.0::float8 AS share, repeat('x', id * 9) AS note, date '2026-01-01' + id AS day, ARRAY[id] AS ids
FROM generate_series(1, 5) AS id;
CREATE TABLE b AS SELECT * FROM a WHERE id > 1;
UPDATE b SET amount = 0 WHERE id = 2;

CREATE TABLE originals (name, doc) AS VALUES
    ('schema_map', '{"cafe.analytics": "analytics", "cafe.ci_pr_1": "ci_pr_1"}'::jsonb),
    ('pending', '{"nodes": {"model.cafe.orders": "a digest"}, "schemas": ["analytics"], "owed": ["model.cafe.menu"]}'),
    ('findings', '[{"kind": "audit_error", "detail": "no owner", "unique_id": "model.cafe.orders"}]'),
    ('meta', '{"contains_pii": false, "dbt_state": {"key": ["order_id"], "exclude_columns": ["loaded_at"], "tolerance": 0.01,
               "absolute_tolerance": 1, "window": "overlap", "sensitive": true, "audit_exceptions": ["root_models"]}}'),
    ('config', '{"rules": {"root_models": "error", "model_fanout": {"threshold": 1, "exceptions": ["menu"]},
                           "required_meta": {"severity": "error", "selector": "orders", "keys": ["team"]},
                           "missing_primary_key_tests": {"resource_types": ["model"], "tests": [["unique"]]}},
                 "topics": {"conventions": "warn"}, "exclude": "visits", "packages": ["cafe"], "environment": "prod",
                 "layers": {"marts": {"folder": "marts", "prefixes": ["fct_"]}}, "schema_map": {"cafe.raw": "raw"},
                 "evaluator_exceptions": [{"fct_name": "fct_root_models", "column_name": "child", "id_to_exclude": "m%"}]}'),
    ('rows', '{"columns": ["id", "amount", "share", "note", "day", "ids"], "encodings": [0, 0, 0, 0, 0, 0], "key_count": 1,
               "event_time": "day", "since": 0, "until": 900000000000000, "buckets": "AAAAAA==", "bucket_bits": 0, "skips_buckets": false}'),
    ('request', '{"key": ["id"], "columns": ["id", "amount", "day"], "compared": 3, "event_time": "day", "since": 0,
                  "until": 900000000000000, "tolerance": 0.01, "absolute_tolerance": 0, "sample": 2, "whole_values": true}');

-- $1 is the mutant, $2 and $3 are the manifests, and $4 is $3 with the mutant as a model's meta.
CREATE TABLE calls (name, call) AS VALUES
    ('schema_map', $$compare($2, $3, 'orders', schema_map => $1)$$), ('schema_map', 'impact($2, $3, $1)'), ('schema_map', 'lineage($3, NULL, $1)'),
    ('pending', $$set_pending('prod', $1)$$),
    ('findings', $$amend_review('{}', $1)$$),
    ('meta', $$report($2, $4, 'orders', sample => 1)$$), ('meta', 'audit($4)'),
    ('config', 'audit($3, config => $1)'),
    ('rows', $$bucket_sums('{a,b}', $1, 2)$$), ('rows', $$repeated_keys('{a}', $1)$$),
    ('rows', $$bucket_rows('{a}', $1, '{id,amount,share,note,day,ids}')$$), ('rows', 'in_buckets((SELECT a FROM a WHERE id = 5), $1)'),
    ('request', $$diff_shards('{a}', '{b}', $1)$$);

CREATE FUNCTION outcome(call text, mutant jsonb, prod jsonb, pr jsonb) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'SELECT count(*) FROM dbt_state_' || call
    USING mutant, prod, pr, CASE WHEN call LIKE '%$4%' THEN jsonb_set(pr, '{nodes,model.cafe.orders,config,meta}', mutant) END;
    RETURN 'rows';
EXCEPTION
    WHEN data_exception OR undefined_column OR invalid_schema_name THEN RETURN 'refused';
    WHEN OTHERS THEN
        -- Postgres itself refuses an empty name. Any other syntax error would show a name that was not quoted.
        IF SQLERRM LIKE 'zero-length delimited identifier%' THEN RETURN 'refused'; END IF;
        RETURN concat_ws(' ', SQLSTATE, SQLERRM, call, mutant);
END $$;

-- The originals are valid, or their mutants would be refused before they got anywhere.
SELECT outcome(call, doc, :'prod', :'pr'), count(*) FROM originals JOIN calls USING (name) GROUP BY 1;

-- Small numbers are other encodings and key counts, and the large ones are the limits of int and bigint.
SELECT name, array_agg(DISTINCT outcome(call, pg_temp.replaced(doc, path, replacement), :'prod', :'pr')) AS outcomes
FROM originals JOIN calls USING (name), pg_temp.paths_in(doc) AS path,
     unnest(pg_temp.odd_values() || '{0, 1, 2, 3, 4, 2147483647, 9223372036854775806, -9223372036854775807}') AS replacement
GROUP BY 1 ORDER BY 1;

-- A new function that takes jsonb must join one of the safety_ tests.
SELECT proname AS never_mutated FROM pg_proc
WHERE proname LIKE 'dbt\_state\_%' AND 'jsonb'::regtype = ANY (proargtypes)
      AND :'safety_tests' !~ ('[$'']' || substr(proname, length('dbt_state_') + 1) || '\(');

\c :home
DROP DATABASE cafe;
