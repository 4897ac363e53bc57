-- A bad argument never looks like "no difference".
CREATE SCHEMA diff_errors;
SET search_path = diff_errors, public;
CREATE TABLE prod (id int PRIMARY KEY, amount int, at date, old int);
CREATE TABLE ci (id int, amount int, at text);
CREATE MATERIALIZED VIEW unfilled AS TABLE prod WITH NO DATA;

\pset tuples_only on
\pset format unaligned
SELECT call || E'\n    ' || failure('SELECT * FROM dbt_state_' || call)
FROM unnest(ARRAY[
    $$diff(NULL, 'ci')$$,
    $$diff_summary('prod', NULL)$$,
    $$schema_diff(NULL, NULL)$$,
    $$overlap('prod', 'ci', NULL)$$,
    $$overlap('prod', 'ci', '')$$,
    $$overlap('prod', 'ci', 'at')$$,
    $$diff('prod', 0)$$,
    $$diff('prod', 'prod_pkey')$$,
    $$diff('prod', 'unfilled')$$,
    $$diff('prod', 'ci', '{}')$$,
    $$diff('prod', 'ci', '{NULL}')$$,
    $$diff('prod', 'ci', '{old}')$$,
    $$diff('prod', 'ci', '{"id, amount"}')$$,
    $$diff('prod', 'ci', columns => '{}')$$,
    $$diff('prod', 'ci', columns => '{amuont}')$$,
    $$diff('prod', 'ci', exclude_columns => '{nothing}')$$,
    $$diff('prod', 'ci', exclude_columns => '{id,amount,at,old}')$$,
    $$diff('prod', 'ci', tolerance => 0.1)$$,
    $$diff('prod', 'ci', '{id}', tolerance => -1)$$,
    $$diff('prod', 'ci', '{id}', tolerance => 1)$$,
    $$diff('prod', 'ci', '{id}', tolerance => 'NaN')$$,
    $$diff('prod', 'ci', '{id}', tolerance => NULL)$$,
    $$diff('prod', 'ci', absolute_tolerance => 1)$$,
    $$diff('prod', 'ci', '{id}', absolute_tolerance => 'Infinity')$$,
    $$diff_summary('prod', 'ci', '{id}', absolute_tolerance => NULL)$$,
    $$diff('prod', 'ci', since => '2026-01-01')$$,
    $$diff('prod', 'ci', event_time => 'at', since => '2026-01-02', until => '2026-01-01')$$,
    $$diff('prod', 'ci', sample => -1)$$,
    $$diff_summary('prod', 'ci', count_outside => NULL)$$,
    $$hash_bucket(md5('')::uuid, 0)$$]) AS call;

-- The functions that other servers call can be called by anyone, with anything.
CREATE TABLE emptied (id int);
ALTER TABLE emptied DROP id;
\set rows '{"columns": ["id"], "encodings": [0], "key_count": 1, "event_time": null, "since": null, "until": null,'
\set rows :rows ' "buckets": "AAAAAA==", "bucket_bits": 0, "skips_buckets": false}'
SELECT call || E'\n    ' || failure(format('SELECT * FROM dbt_state_' || call, :'rows'))
FROM unnest(ARRAY[
    $$bucket_sums('{prod}', %L, 1)$$,
    $$bucket_sums(NULL, %L, 1)$$,
    $$bucket_sums('{}', %L, 1)$$,
    $$bucket_sums('{prod}', '{}', 1)$$,
    $$bucket_sums('{prod}', %L, 25)$$,
    $$bucket_sums('{prod}', %L::jsonb || '{"key_count": 2}', 1)$$,
    $$bucket_sums('{prod}', %L::jsonb || '{"encodings": [9]}', 1)$$,
    $$bucket_sums('{prod}', %L::jsonb || '{"buckets": "?"}', 1)$$,
    $$bucket_sums('{prod}', %L::jsonb || '{"event_time": "amount"}', 1)$$,
    $$repeated_keys('{prod}', NULL)$$,
    $$repeated_keys('{prod}', %L::jsonb || '{"columns": ["ctid"]}')$$,
    $$bucket_rows('{prod}', %L, '{}')$$,
    $$bucket_rows('{prod}', %L, '{amount}')$$,
    $$in_buckets(NULL, %L)$$,
    $$in_buckets(ROW(1, 2), %L)$$,
    $$in_buckets(ROW()::emptied, %L)$$,
    $$diff_shards('{prod}', '{ci,ci}', '{}')$$,
    $$diff_shards('{prod}', '{ci}', '[]')$$]) AS call;
SELECT name, boot_val, min_val, unit FROM pg_settings WHERE name LIKE 'dbt_state.%' ORDER BY 1;

SET client_min_messages = warning;
DROP SCHEMA diff_errors CASCADE;
