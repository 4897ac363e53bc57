-- The window never hides rows: those that it leaves out block, unless something excuses them.
\i test/review.psql
\set timed '{"event_time": "day", "unique_key": "id"}'
\set batched '{"event_time": "day", "unique_key": "id", "materialized": "incremental", "incremental_strategy": "microbatch", "begin": "2026-01-01"}'
\set january 'SELECT i AS id, date ''2025-12-31'' + i AS day, 1 AS amount FROM generate_series(1, 30) AS i'
CREATE FUNCTION windowed(value text, config jsonb DEFAULT :'timed') RETURNS jsonb
RETURN config || jsonb_build_object('meta', jsonb_build_object('dbt_state', jsonb_build_object('window', value)));

-- CI has only the last ten days.
CALL fill('m', :'january', $$SELECT * FROM prod.m WHERE day > '2026-01-20'$$);
SELECT about, edit_assessed(config, run(outcome(more => more::jsonb), args::jsonb)) FROM (VALUES
    ('a full build', :'timed'::jsonb, '{}', '{}'),
    ('window: overlap', windowed('overlap'), '{}', '{}'),
    ('window: all', windowed('all'), '{}', '{}'),
    ('window: some', windowed('some'), '{}', '{}'),
    ('--sample', :'timed', '{"sample": {"start": "2026-01-21T00:00:00+00:00", "end": "2026-02-05T09:00:00+00:00"}}', '{}'),
    ('--sample, of more than CI has', :'timed', '{"sample": {"start": "2026-01-19T00:00:00+00:00", "end": "2026-02-05T09:00:00+00:00"}}', '{}'),
    ('--event-time-start', :'batched', '{"event_time_start": "2026-01-21T00:00:00", "event_time_end": "2026-01-31T00:00:00"}', '{}'),
    ('batches', :'batched', '{}', '{"batch_results": {"successful": [["2026-01-26T00:00:00+00:00", "2026-01-31T00:00:00+00:00"],
                                                                    ["2026-01-21T00:00:00+00:00", "2026-01-26T00:00:00+00:00"]]}}')
) AS cases (about, config, args, more);
-- Expected: block, pass, block, block, pass, block, pass, pass
SELECT 'accepted', edit_assessed(:'timed', accept => 'm');
-- Expected: pass
SELECT 'since', split_part(dbt_state_report(project('prod', part('m', 'old', :'timed')), project('ci', part('m', 'new', :'timed')),
                                            run_results => run(), since => '2026-01-21'), E'\n', 1);
-- Expected: pass

-- A later "begin" loses history, which the batches must not excuse.
SELECT assessed(part('m', 'same', :'batched'), part('m', 'same', :'batched'::jsonb || '{"begin": "2026-01-21"}'),
              run(outcome(more => '{"batch_results": {"successful": [["2026-01-21T00:00:00+00:00", "2026-01-31T00:00:00+00:00"]]}}')));
-- Expected: block

-- A pull request cannot excuse its own edit, but it may bring the option alone.
SELECT assessed(part('m', 'old', :'timed'), part('m', 'new', windowed('overlap')), accept => accept) FROM unnest(ARRAY[NULL, 'm']) AS accept;
-- Expected: block, pass
SELECT assessed(compiled('m', :'january', :'timed'), compiled('m', :'january', windowed('overlap')));
-- Expected: pass

-- The build's end excuses prod's later rows.  Against a date, dbt leaves out the day of the end.
CALL fill('m', :'january', $$SELECT * FROM prod.m WHERE day BETWEEN '2026-01-10' AND '2026-01-20'$$);
SELECT edit_assessed(:'timed', run(args => jsonb_build_object('sample', jsonb_build_object('start', '2026-01-10T00:00:00Z', 'end', last))))
FROM unnest('{2026-01-21T00:00:00Z, 2026-01-21T09:00:00Z, 2026-01-22T00:00:00Z}'::text[]) AS last;
-- Expected: pass, pass, block

-- The build's bounds hide nothing of a model that they did not limit.
\set sampled '{"sample": {"start": "2026-01-21T00:00:00Z", "end": "2026-02-05T00:00:00Z"}}'
CALL fill('m', :'january', $$SELECT id, day, CASE WHEN id = 1 THEN 100 ELSE amount END AS amount FROM prod.m$$);
SELECT edit_assessed(:'timed', run(args => :'sampled'));
-- Expected: block
-- dbt builds a table whole, though it has the microbatch strategy of its folder.
SELECT edit_assessed(:'batched'::jsonb || '{"materialized": "table"}',
                   run(args => '{"event_time_start": "2026-01-21T00:00:00", "event_time_end": "2026-01-31T00:00:00"}'));
-- Expected: block

-- One that they did limit may have a partial first week, which is not compared.
CALL fill('m', :'january', $$SELECT id, day, CASE WHEN id = 19 THEN 0 ELSE amount END AS amount FROM prod.m WHERE id >= 19$$);
SELECT assessed(part('events', 'same', :'timed') || part('m', 'old', :'timed', '{events}'),
              part('events', 'same', :'timed') || part('m', 'new', :'timed', '{events}'), run(args => :'sampled'));
-- Expected: pass

-- CI's own rows: a fresher source excuses later ones, but not earlier ones, or those of the future.
CREATE FUNCTION with_row(day date, config jsonb, args jsonb DEFAULT '{}') RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE ci.m;
    CREATE TABLE ci.m AS TABLE prod.m UNION ALL SELECT 0, with_row.day, 1;
    RETURN edit_assessed(config, run(args => args));
END $$;
-- With no compiled SQL, nothing shows that a later row is a fresher source's, unless the overlap is asked for.
SELECT with_row('2026-01-31', :'timed');
-- Expected: block
SELECT with_row('2026-01-31', windowed('overlap'));
-- Expected: pass
SELECT with_row('2026-01-31', windowed('overlap'), :'sampled');
-- Expected: pass
SELECT with_row('2999-01-01', :'timed');
-- Expected: block
SELECT with_row('2025-01-01', windowed('overlap'));
-- Expected: block

CALL fill('m', :'january', $$SELECT id, day + 365 AS day, amount FROM prod.m$$);
SELECT edit_assessed(:'timed'), edit_assessed(:'timed', accept => 'm');
-- Expected: block, pass

-- Rows that the reviewer may not see are not checked, whoever accepts.
CALL fill('m', 'SELECT 1 AS id', 'SELECT 2 AS id');
ALTER TABLE prod.m ENABLE ROW LEVEL SECURITY;
ALTER TABLE ci.m ENABLE ROW LEVEL SECURITY;
SET ROLE pg_read_all_data;
SELECT edit_assessed(accept => 'm');
-- Expected: block
RESET ROLE;
SELECT edit_assessed('{"meta": {"dbt_state": {"tolerance": 1}}}'), edit_assessed('{"meta": {"dbt_state": {"key": "id", "tolerance": 5}}}');
-- Expected: block, block
\i test/review_end.psql
