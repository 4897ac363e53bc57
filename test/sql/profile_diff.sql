-- dbt_state_profile_diff.
SET TimeZone = 'UTC';
CREATE TYPE pg_temp.mood AS ENUM ('sad', 'glad');
CREATE TEMP TABLE before AS
SELECT i AS id, (i * 1.5)::numeric(5, 2) AS "Amount", date '2026-01-01' + i AS day, (ARRAY['a', 'b', 'b', NULL])[i] AS to_jsonb,
       i > 1 AS flag, json_build_object('n', i / 4) AS doc, 'sad'::pg_temp.mood AS mood, 0.5::float4 AS gone
FROM generate_series(1, 4) AS i;
CREATE TEMP TABLE after AS SELECT id, NULL::numeric AS "Amount", day, to_jsonb, flag, doc, 'glad'::pg_temp.mood AS mood, 'NaN'::float8 AS new FROM before WHERE id > 1;

SELECT * FROM dbt_state_profile_diff('before', 'after', exclude_columns => '{id}');

-- The window is that of a diff.
SELECT * FROM dbt_state_profile_diff('before', 'after', 'day', '{id}') WHERE measure IN ('min', 'sum');
SELECT * FROM dbt_state_profile_diff('before', 'after', 'day', '{id}', since => '2026-01-01', until => '2026-01-03') WHERE measure IN ('min', 'sum');

-- More measures than one query can return.
SELECT format('CREATE TEMP VIEW wide AS SELECT %s', string_agg(format('%s AS c%1$s', i), ', ')) FROM generate_series(1, 450) AS i \gset
:format;
SELECT count(*), sum(prod_value::numeric) FROM dbt_state_profile_diff('wide', 'wide') WHERE measure = 'sum';

SELECT regexp_replace(failure(format('SELECT * FROM dbt_state_profile_diff(%s)', arguments)), 'pg_temp_\d+\.', '', 'g') FROM unnest(ARRAY[
    $$NULL, 'after'$$, $$'before', NULL$$, $$'before', 'after', 'nothing'$$, $$'before', 'after', columns => '{}'$$,
    $$'before', 'after', columns => '{nothing}'$$, $$'before', 'after', since => '2026-01-01'$$,
    $$'before', 'after', 'day', since => '2030-01-01', until => '2031-01-01'$$]) AS arguments;

-- It reads as the caller.
CREATE ROLE regress_dbt_profiler;
GRANT SELECT (id) ON before, after TO regress_dbt_profiler;
SET ROLE regress_dbt_profiler;
SELECT count(*) FROM dbt_state_profile_diff('before', 'after', columns => '{id}');
SELECT left(failure($$SELECT * FROM dbt_state_profile_diff('before', 'after')$$), 5);
RESET ROLE;
DROP OWNED BY regress_dbt_profiler;
DROP ROLE regress_dbt_profiler;
