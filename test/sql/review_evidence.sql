-- A comparison counts only if run_results shows that this code built this table.
\i test/review.psql
CALL fill('m', 'SELECT 1 AS id', 'SELECT 1 AS id');

SELECT about, edit_assessed(runs => runs) FROM (VALUES
    ('dbt build', run()),
    ('dbt run', run(args => '{"which": "run"}')),
    ('no run', NULL),
    ('not in the run', run('[]')),
    ('dbt compile', run(args => '{"which": "compile"}')),
    ('dbt clone', run(args => '{"which": "clone"}')),
    ('no args', run() - 'args'),
    ('--empty', run(args => '{"empty": true}')),
    ('another invocation', run(invocation => 'earlier')),
    ('another target', run(outcome(more => '{"relation_name": "elsewhere.m"}'))),
    ('reused', run(outcome(status => 'reused'))),
    ('a status from the future', run(outcome(status => 'postponed'))),
    ('skipped, with nothing failed', run(outcome(status => 'skipped'))),
    ('a warning', run(outcome(status => 'warn')))) AS cases (about, runs);
-- Expected: pass, pass, 11 x block, pass

-- Several runs: the last to touch the table speaks for it.
SELECT about, edit_assessed(runs => to_jsonb(runs)) FROM (VALUES
    ('then dbt docs generate', ARRAY[run(), run(args => '{"which": "generate"}', invocation => 'later')]),
    ('then --empty', ARRAY[run(), run(args => '{"empty": true}')]),
    ('then other code', ARRAY[run(), run(invocation => 'later')]),
    ('a failure, retried', ARRAY[run(outcome(status => 'error'), invocation => 'earlier'), run()]),
    ('a failure, compiled', ARRAY[run(outcome(status => 'error')), run(args => '{"which": "compile"}')]),
    ('a failure, and other code', ARRAY[run(outcome(status => 'error')), run(invocation => 'later')]),
    ('a failed test, since deleted', ARRAY[run(outcome('test.p.gone', 'fail'), invocation => 'earlier'), run()])) AS cases (about, runs);
-- Expected: pass, block, block, pass, block, block, pass

-- A table that is not proven does not count when it differs either, but dbt_state_compare still compares it.
CALL fill('m', 'SELECT 1 AS id', 'SELECT 2 AS id');
SELECT edit_assessed(runs => NULL), edit_assessed(runs => NULL, accept => 'm');
-- Expected: block, block
SELECT status FROM dbt_state_compare(project('prod', part('m', 'old')), project('ci', part('m', 'new')));
CALL fill('m', 'SELECT 1 AS id', 'SELECT 1 AS id');

-- Another invocation counts if it ran the same SQL, unless the change is one that the SQL does not show.
CALL fill('child', 'SELECT 1 AS id', 'SELECT 1 AS id');
\set ran '{"compiled_code": "select 1 as id"}'
SELECT about, assessed(prod, pr, run(outcomes, invocation => 'earlier')) FROM (VALUES
    ('the same SQL', part('m', 'old'), compiled('m', 'select 1 as id'), outcome(more => :'ran')),
    ('other SQL', part('m', 'old'), compiled('m', 'select 2 as id'), outcome(more => :'ran')),
    ('a changed hook', part('m', 'old'), compiled('m', 'select 1 as id', '{"post-hook": [{"sql": "delete from m"}]}'), outcome(more => :'ran')),
    ('on a parent of other SQL', compiled('m', 'select 0 as id') || part('child', 'old', parents => '{m}'),
        compiled('m', 'select 0 as id') || compiled('child', 'select 1 as id', parents => '{m}'), outcome(more => :'ran') || outcome('child', more => :'ran'))
) AS cases (about, prod, pr, outcomes);
-- Expected: pass, 3 x block

-- Or if it was stamped with this very code.  A macro, a config and a var are part of that.
CREATE VIEW stamped AS SELECT dbt_state_stamp(run(invocation => 'earlier'), project('ci', part('m', 'new') || macro('f', '1'))) AS run;
SELECT about, brief(dbt_state_review(project('prod', part('m', 'old')), pr, run_results => run)) FROM stamped, (VALUES
    ('the same', project('ci', part('m', 'new') || macro('f', '1'))),
    ('code', project('ci', part('m', 'newer') || macro('f', '1'))),
    ('a macro', project('ci', part('m', 'new') || macro('f', '2'))),
    ('a config', project('ci', part('m', 'new', '{"unlogged": true}') || macro('f', '1'))),
    ('a var', jsonb_set(project('ci', part('m', 'new') || macro('f', '1')), '{metadata,env}', '{"dbt_state.var.n": "1"}'))) AS cases (about, pr);
-- Expected: pass, 4 x block
SELECT run #- '{metadata,env}' = run(invocation => 'earlier') AS is_otherwise_unchanged FROM stamped;

-- What is only topped up or refreshed holds an earlier push's rows.
\set incremental '{"materialized": "incremental"}'
\set refresh '{"full_refresh": true}'
SELECT about, edit_assessed(config::jsonb, run(outcome(code => code), args::jsonb)) FROM (VALUES
    ('a first build', :'incremental', 'SELECT', '{}'),
    ('INSERT', :'incremental', 'INSERT', '{}'),
    ('MERGE', :'incremental', 'MERGE', '{}'),
    ('no code, as from dbt 2 or a microbatch model', :'incremental', NULL, '{}'),
    ('a full refresh', :'incremental', 'INSERT', :'refresh'),
    ('a full refresh, refused', '{"materialized": "incremental", "full_refresh": false}', 'INSERT', :'refresh'),
    ('a full refresh, by config', '{"materialized": "incremental", "full_refresh": true}', 'INSERT', '{}'),
    ('a new materialized view', '{"materialized": "materialized_view"}', 'SELECT', '{}'),
    ('a refreshed one', '{"materialized": "materialized_view"}', 'REFRESH MATERIALIZED VIEW', '{}'),
    ('a materialization of its own', '{"materialized": "insert_by_period"}', 'INSERT', '{}'),
    ('a contracted table', '{"contract": {"enforced": true}}', 'INSERT', '{}'),
    ('a table from dbt 2', '{}', NULL, '{}')) AS cases (about, config, code, args);
-- Expected: pass, 3 x block, pass, block, pass, pass, block, block, pass, pass
SELECT 'dropped', edit_assessed(:'incremental', dbt_state_stamp(run(outcome(code => NULL)), project('ci', part('m', 'new', :'incremental')), '{model.p.m}'));
-- Expected: pass
SELECT 'built, then topped up', edit_assessed(:'incremental', jsonb_build_array(run(), run(outcome(code => 'INSERT'))));
-- Expected: pass
SELECT 'topped up, and accepted', edit_assessed(:'incremental', run(outcome(code => 'INSERT')), 'm');
-- Expected: block
SELECT 'a seed', assessed(part('seed.p.m', 'old'), part('seed.p.m', 'new'), run(outcome('seed.p.m', code => 'INSERT'), '{"which": "seed"}'));
-- Expected: pass
SELECT 'a snapshot', assessed(part('snapshot.p.m', 'old'), part('snapshot.p.m', 'new'), run(outcome('snapshot.p.m', code => 'INSERT'), :'refresh'));
-- Expected: block

-- A child that was built before its changed parent read another one.
SELECT assessed(part('m', 'old') || part('child', parents => '{m}'), part('m', 'new') || part('child', parents => '{m}'),
              jsonb_build_array(built(first), built(second)), selector => 'm+')
FROM (VALUES ('m', 'child'), ('child', 'm')) AS cases (first, second);
-- Expected: pass, block

-- A changed function must be built too, or its readers ran prod's.
SELECT assessed(part('function.p.f', 'old') || part('m', parents => '{function.p.f}'),
              part('function.p.f', 'new') || part('m', parents => '{function.p.f}'), runs)
FROM unnest(ARRAY[built('m'), built('m', 'function.p.f')]) AS runs;
-- Expected: block, pass

-- Whatever fails is named, and what was skipped behind it is counted.
SELECT assessed(part('m', 'old'), part('m', 'new') || part('test.p.t') || part('unit_test.p.u'), run(outcomes), '*') FROM unnest(ARRAY[
    outcome() || outcome('test.p.t', 'fail', more => '{"message": "Got 3 results, configured to fail if != 0"}'),
    outcome() || outcome('test.p.t', 'fail', more => '{"message": "Error", "failures": 3}'),
    outcome('unit_test.p.u', 'fail', more => '{"message": "\u001b[32mactual\u001b[0m differs from expected: 1"}') || outcome(status => 'skipped'),
    outcome(status => 'partial success', more => '{"message": "PARTIAL SUCCESS (1/2)"}'),
    outcome() || outcome('operation.p.p-on-run-end-0', 'error'),
    outcome() || outcome('test.p.t', 'warn') || outcome('unit_test.p.u', 'pass')]) AS outcomes;
-- Expected: 5 x block, pass

-- A message that can quote data is shown only with a sample.  These are as dbt 1.12 and dbt 2 write them.
SELECT (SELECT string_agg(dbt_state_review(project('prod', part('m', 'old')), project('ci', part('m', 'new')), sample => sample,
                          run_results => run(outcome(status => 'error', more => jsonb_build_object('message', message)))) #>> '{findings,0,cause}', E'\n    ')
        FROM generate_series(0, 1) AS sample)
FROM unnest(ARRAY[
    E'Database Error in model m (m.sql)\n  column "nope" does not exist\n  LINE 12: select nope from t\n                  ^\n  compiled code at target/m.sql',
    E'Database Error in model m (m.sql)\n  invalid input syntax for type integer: "secret"\n  compiled code at target/m.sql',
    E'Database Error in model m (m.sql)\n  duplicate key value violates unique constraint "m_pkey"\n  DETAIL:  Key (email)=(secret) already exists.',
    E'p.on-run-end.0 failed, error:\n relation "nope" does not exist\nLINE 2: select from nope\n                    ^',
    E'p.on-run-end.0 failed, error:\n time zone "secret" not recognized',
    E'Database Error in model m (m.sql)\n  time zone "secret" not recognized',
    E'Database Error in model m (m.sql)\n  customer secret does not exist\n  CONTEXT:  PL/pgSQL function check() line 3 at RAISE',
    E'Database Error in model m (m.sql)\n  Failed to prepare query: ERROR:  column "nope" does not exist\n  LINE 8: select nope\n  \n  Query was: create table',
    E'Database Error in model m (m.sql)\n  [libpq] Failed to execute query ''select x where y does not exist'': ERROR:  bad secret',
    E'Compilation Error in model m (m.sql)\n  ''nope'' is undefined']) AS message;

-- The same goes for an error of the comparison itself.
DROP TABLE ci.m;
CREATE VIEW ci.m AS SELECT ('secret' || id)::int AS id FROM prod.m;
SELECT brief(dbt_state_review(project('prod', part('m', 'old')), project('ci', part('m', 'new')), sample => sample, run_results => run(), accept => 'm'))
FROM generate_series(0, 1) AS sample;
-- Expected: block, block

SELECT failure(format('SELECT %s', call)) FROM unnest(ARRAY[
    $$edit_assessed(runs => '[]')$$, $$edit_assessed(runs => '{}')$$, $$edit_assessed(runs => jsonb_build_array(run(), 1))$$,
    $$edit_assessed(runs => run(args => '{"empty": "yes"}'))$$,
    $$dbt_state_stamp(NULL, project('ci', '{}'))$$, $$dbt_state_stamp(run(), NULL)$$, $$dbt_state_stamp(run(), run())$$,
    $$dbt_state_stamp(run(), project('ci', part('m')), '{m}')$$]) AS call;
\i test/review_end.psql
