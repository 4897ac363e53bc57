-- Under rerun, a preview tells the code's effect from data that moved.  The source has gained ten rows since prod was built.
\i test/review.psql
CREATE TABLE orders AS SELECT i AS id, i AS amount, date '2026-01-01' + i AS day FROM generate_series(1, 100) AS i;
\set old 'select id, amount, day from review.orders'
\set same :old ' where id > 0'
CREATE FUNCTION rerun(new text, config jsonb DEFAULT '{}', new_config jsonb DEFAULT '{}', runs jsonb DEFAULT built('m', 'total'),
                      built_as text DEFAULT NULL, old text DEFAULT :'old') RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    total jsonb := compiled('total', 'select 0 as id, sum(amount) as amount from <side>.m', '{"unique_key": "id"}', '{m}');
BEGIN
    config := config || '{"unique_key": "id"}';
    CALL fill('m', old || ' where id <= 90', coalesce(built_as, new));
    CALL fill('total', 'SELECT 0 AS id, sum(amount) AS amount FROM prod.m', 'SELECT 0 AS id, sum(amount) AS amount FROM ci.m');
    RETURN dbt_state_review(project('prod', compiled('m', old, config) || total), project('ci', compiled('m', new, config || new_config) || total),
                            'state:affected', run_results => runs, rerun => true);
END $$;

SELECT brief(rerun(:'same'));
-- Expected: pass

-- A real difference is reported by the preview's counts: three rows removed, and none added.
SELECT split_part(dbt_state_render(rerun(:'old' || ' where id > 3')), '<details>', 1);
-- Expected: block

-- An effect that shows only in the new rows would pass as data that moved, or as a fresher source.
SELECT brief(rerun(replace(:'old', 'amount', 'least(amount, 95) as amount'), config)) FROM unnest('{"{}", "{\"event_time\": \"day\"}"}'::jsonb[]) AS config;
-- Expected: block, block

-- It clears nothing that more than the SQL can have caused, no columns that the SQL does not give, and no missing build.
SELECT brief(review), review #>> '{models,0,preview,detail}' FROM rerun(:'same', new_config => '{"post-hook": [{"sql": "delete from {{ this }}"}]}') AS review;
-- Expected: block
SELECT brief(rerun(:'same', built_as => 'select id, amount from review.orders'));
-- Expected: block
SELECT brief(rerun(:'same', runs => built('total')));
-- Expected: block

-- A rerun beyond temp_file_limit leaves that model to its tables, and the next model still gets its own.
CREATE FUNCTION wide(sql text) RETURNS jsonb
RETURN compiled('m', sql || ' from generate_series(1, 3000) as id') || compiled('n', sql || ' from review.orders where id < 3');
CALL fill('m', 'SELECT 1 AS id, 0::text AS pad', 'SELECT 1 AS id, 1::text AS pad');
CALL fill('n', 'SELECT 1 AS id, 0::text AS pad', 'SELECT 1 AS id, 1::text AS pad');
SET dbt_state.work_mem = '1MB';
SET temp_file_limit = '1MB';
SELECT model ->> 'name', model ->> 'standing', replace(model #>> '{preview,detail}', '"', '')
FROM dbt_state_review(project('prod', wide('select id, repeat(id::text, 400) as pad')),
                      project('ci', wide('select id + 0 as id, repeat(id::text, 400) as pad')),
                      run_results => built('m', 'n'), rerun => true) AS review, jsonb_array_elements(review -> 'models') AS model;

-- So it is wherever the limit strikes: while a result is written, read, or let go.
CREATE FUNCTION verdict_within(kilobytes int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('temp_file_limit', kilobytes::text, true);
    RETURN dbt_state_review(project('prod', wide('select id, repeat(md5(id::text), 13) as pad')),
                            project('ci', wide('select id + 0 as id, repeat(md5(id::text), 13) as pad')),
                            run_results => built('m', 'n'), rerun => true) ->> 'verdict';
END $$;
SELECT DISTINCT verdict_within(kilobytes)
FROM (SELECT generate_series(1240, 1280, 4) UNION ALL SELECT generate_series(2490, 2550, 4) UNION ALL SELECT 99999) AS limits (kilobytes) ORDER BY 1;
-- Expected: block, pass
RESET temp_file_limit;
RESET dbt_state.work_mem;

-- A model that runs out of time keeps its difference, and the statement goes on.
\set slow :same ' and (select pg_sleep(60)) is not null'
\set unlike :same ' and id <> 95'
SET dbt_state.rerun_timeout = '200ms';
SELECT brief(review), substring(dbt_state_render(review) FROM 'Part of this[^\n]*') FROM rerun(:'slow', built_as => :'unlike') AS review;
-- Expected: block

-- A statement_timeout still stops it.
\set VERBOSITY terse
SET dbt_state.rerun_timeout = '50s';
SET statement_timeout = '500ms';
SELECT brief(rerun(:'slow', built_as => :'unlike'));
RESET statement_timeout;
\i test/review_end.psql
