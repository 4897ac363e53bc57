-- A stamp says that a relation was dropped before the run.  What dbt and the table show outranks it.
\i test/review.psql
CALL fill('m', 'SELECT generate_series(1, 3) AS id', 'SELECT generate_series(1, 3) AS id');
CREATE FUNCTION stamped(config jsonb, result jsonb, more jsonb DEFAULT '{}', others jsonb DEFAULT '{}', args jsonb DEFAULT '{}') RETURNS text
RETURN assessed(part('m', 'old', config, more => more) || others, part('m', 'new', config, more => more) || others,
              dbt_state_stamp(run(outcome(more => result), args), project('ci', part('m', 'new', config, more => more) || others), '{model.p.m}'));
CREATE FUNCTION answer(code text, rows int DEFAULT NULL) RETURNS jsonb
RETURN jsonb_build_object('adapter_response', jsonb_build_object('code', code, 'rows_affected', rows));
\set incremental '{"materialized": "incremental"}'

SELECT want, stamped(config::jsonb, result) FROM (VALUES
    ('passes', :'incremental', answer('SELECT', 3)),
    ('stale', :'incremental', answer('INSERT', 0)),
    ('stale', :'incremental', answer('INSERT', 3)),
    ('stale', :'incremental', answer('MERGE')),
    ('stale', '{"materialized": "materialized_view"}', answer('REFRESH MATERIALIZED VIEW')),
    ('passes', '{"materialized": "my_own"}', answer('INSERT', 3))) AS cases (want, config, result);
-- Expected: pass, 4 x block, pass

-- A table with a contract, or from the project's own macro, is created and then filled.  Its rows must be the run's.
SELECT want, stamped(:'incremental', answer('INSERT', rows), '{"contract": {"enforced": true}}'),
       stamped(:'incremental', answer('INSERT', rows), others => macro('postgres__create_table_as', ''))
FROM (VALUES ('passes', 3), ('stale', 2)) AS cases (want, rows);
-- Expected: pass, pass, block, block

-- A first build of a microbatch model starts at its "begin", unless it is told otherwise.
SELECT want, stamped('{"materialized": "incremental", "incremental_strategy": "microbatch", "begin": "2026-01-01T06:00:00"}',
                     answer(NULL) || jsonb_build_object('batch_results', jsonb_build_object('successful', ARRAY[[first, '2026-01-09']])), args => args::jsonb)
FROM (VALUES ('passes', '2026-01-01', '{}'), ('stale', '2026-01-08', '{}'),
             ('passes', '2026-01-08', '{"event_time_start": "2026-01-08"}')) AS cases (want, first, args);
-- Expected: pass, block, pass
\i test/review_end.psql
