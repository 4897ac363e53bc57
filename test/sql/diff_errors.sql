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
    $$diff('prod', 'ci', since => '2026-01-01')$$,
    $$diff('prod', 'ci', event_time => 'at', since => '2026-01-02', until => '2026-01-01')$$,
    $$diff('prod', 'ci', sample => -1)$$,
    $$diff_summary('prod', 'ci', count_outside => NULL)$$,
    $$hash_bucket(md5('')::uuid, 0)$$]) AS call;
SELECT name, boot_val, min_val, unit FROM pg_settings WHERE name LIKE 'dbt_state.%' ORDER BY 1;

SET client_min_messages = warning;
DROP SCHEMA diff_errors CASCADE;
