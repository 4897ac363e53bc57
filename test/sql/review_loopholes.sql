-- Pull requests that change something and could look as if they did not.  Each must block, unless it says that it passes.
\i test/review.psql
\set timed '{"event_time": "day", "unique_key": "id"}'
\set january 'SELECT i AS id, date ''2025-12-31'' + i AS day FROM generate_series(1, 30) AS i'
CREATE FUNCTION options(value jsonb) RETURNS jsonb RETURN jsonb_build_object('meta', jsonb_build_object('dbt_state', value));

-- A seed has no source that could be fresher, so its later rows are the pull request's.
CALL fill('m', :'january', $$TABLE prod.m UNION ALL SELECT 31, '2026-01-31'$$);
SELECT assessed(part('seed.p.m', 'old', :'timed'), part('seed.p.m', 'new', :'timed'), built('seed.p.m'));
-- Expected: block

-- An edit drops the older rows, and brings the window that excuses them.
CALL fill('m', :'january', $$SELECT * FROM prod.m WHERE day > '2026-01-20'$$);
SELECT about, brief(dbt_state_review(project('prod', part('m', 'old', prod)), project('ci', part('m', 'new', :'timed')),
                                     run_results => run(), since => '2026-01-21')) FROM (VALUES
    ('a new event_time', '{}'),
    ('another event_time', '{"event_time": "loaded_on"}'),
    ('no more window: all', :'timed' || options('{"window": "all"}')),
    ('the window that prod has too, which passes', :'timed')) AS cases (about, prod);
-- Expected: 3 x block, pass
CALL fill('m', :'january', :'january');
SELECT 'a new event_time that leaves nothing out, which passes', assessed(part('m', 'old'), part('m', 'new', :'timed'));
-- Expected: pass

-- "all" is strict as a window, but not as the name of a column.  A smaller tolerance is stricter too.
CALL fill('m', 'SELECT 1 AS id, 1 AS "all"', 'SELECT 1 AS id, 2 AS "all"');
SELECT assessed(part('m', 'old'), part('m', 'new', options('{"exclude_columns": ["all"]}')));
-- Expected: block
CALL fill('m', 'SELECT 1 AS id', 'SELECT 1 AS id');
SELECT tolerance, assessed(part('m', 'old', options('{"tolerance": "1e-3"}')), part('m', 'new', options(jsonb_build_object('tolerance', tolerance))))
FROM unnest('{0, 0.0001, 0.001, 0.01}'::numeric[]) AS tolerance;
-- Expected: 3 x pass, block

-- The default selector is the same, and a model loses the tag by which it was selected.
SELECT tags, brief(dbt_state_review(project('prod', part('m', more => '{"tags": ["nightly"]}') || other) || selectors,
                                    project('ci', part('m', more => jsonb_build_object('tags', tags)) || other) || selectors))
FROM unnest('{"[\"nightly\"]", "[]"}'::jsonb[]) AS tags, part('other', more => '{"tags": ["nightly"]}') AS other,
     CAST('{"selectors": {"s": {"name": "s", "default": true, "definition": "tag:nightly"}}}' AS jsonb) AS selectors;
-- Expected: pass, block

-- An earlier push ran the same SQL, but not under this config, which only the rendered one shows.
SELECT assessed(part('m', 'old'),
              compiled('m', 'select 1 as id', more => '{"config": {"materialized": "table", "sql_header": "set timezone = 9;"}}'),
              run(outcome(more => '{"compiled_code": "select 1 as id"}'), invocation => 'earlier'));
-- Expected: block
SELECT assessed(part('function.p.f', more => '{"returns": {"data_type": "int"}}'),
              part('function.p.f', more => '{"returns": {"data_type": "text"}, "compiled_code": "select 1"}'),
              run(outcome('function.p.f', more => '{"compiled_code": "select 1"}'), invocation => 'earlier'));
-- Expected: block

-- A model was built before a parent that is not edited, but lies below an edit.
CALL fill('child', 'SELECT 1 AS id', 'SELECT 1 AS id');
CALL fill('leaf', 'SELECT 1 AS id', 'SELECT 1 AS id');
CREATE FUNCTION chain(code text) RETURNS jsonb
RETURN part('m', code) || part('child', config => '{"materialized": "incremental"}', parents => '{m}') || part('leaf', parents => '{child}');
SELECT assessed(chain('old'), chain('new'), jsonb_build_array(built('m', 'leaf'), built('child')), selector => 'm+');
-- Expected: block

-- An incremental model was begun before its parent, and only topped up after it.
SELECT assessed(chain('old'), chain('new'),
              jsonb_build_array(built('child'), run(outcome() || outcome('child', 'error')), run(outcome('child', code => 'INSERT') || outcome('leaf'))),
              selector => 'm+');
-- Expected: block
SELECT 'begun after it, and retried, which passes',
       assessed(chain('old'), chain('new'),
              jsonb_build_array(built('m', 'child'), run(outcome('child', 'error')), run(outcome('child', code => 'INSERT') || outcome('leaf'))),
              selector => 'm+');
-- Expected: pass

-- An identical parent can still change a child that is not selected: by the order of its columns, or by one that is left out.
CREATE FUNCTION family(sql text, config jsonb) RETURNS jsonb
RETURN compiled('m', sql, config) || compiled('child', 'select 0 as a, 0 as b union all select * from <side>.m', parents => '{m}');
CREATE FUNCTION parent_becomes(sql text, config jsonb DEFAULT '{}') RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CALL fill('m', 'select 1 as a, 2 as b', sql);
    RETURN assessed(family('select 1 as a, 2 as b', config), family(sql, config));
END $$;
SELECT parent_becomes('select 2 as b, 1 as a');
-- Expected: block
SELECT parent_becomes('select 1 as a, 3 as b', options('{"exclude_columns": ["b"]}'));
-- Expected: block
SELECT parent_becomes('select 1 as a, 3 as b', options('{"key": "a", "absolute_tolerance": 1}'));
-- Expected: block
SELECT 'with nothing overlooked, which passes', parent_becomes('select 1 as a, abs(2) as b');
-- Expected: pass

-- Accepting a parent that could not be compared does not accept the models below it.
DROP TABLE prod.m;
SELECT assessed(chain('old'), chain('new'), accept => 'm');
-- Expected: block

-- A hook that is added or removed may write where its text does not show, although the model's own table is the same.
CALL fill('m', 'SELECT 1 AS id', 'SELECT 1 AS id');
CREATE PROCEDURE "Purge"() LANGUAGE sql AS 'DELETE FROM prod.child';
CREATE FUNCTION only_reads() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM prod.child';
SELECT assessed(plain, hooked), assessed(hooked, plain)
FROM unnest(ARRAY['call "Purge"()', 'delete from {{ var("table") }}', 'select only_reads()',
                  'delete from {{ this }} where id > {{ var("last") }}']) AS hook,
     part('m') AS plain,
     part('m', config => jsonb_build_object('post-hook', jsonb_build_array(jsonb_build_object('sql', hook)))) AS hooked;
-- Expected: 4 x block, 4 x pass

-- The table that it names may pass the write on.
CREATE TABLE "Triggered" (id int PRIMARY KEY);
CREATE TRIGGER skip BEFORE UPDATE ON "Triggered" FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
CREATE TABLE log (id int);
CREATE TABLE ruled (id int);
CREATE RULE also AS ON DELETE TO ruled DO ALSO DELETE FROM log;
CREATE VIEW over_log AS TABLE log;
CREATE TABLE parted (id int) PARTITION BY RANGE (id);
CREATE TABLE only_part PARTITION OF parted DEFAULT;
SELECT assessed(raw || plain, raw || hooked), assessed(raw || hooked, raw || plain)
FROM unnest(ARRAY['review."Triggered"', '{{ source("raw", "feed") }}', 'ruled', 'over_log', 'parted', 'only_part',
                  'log', 'elsewhere.ruled', '{{ this }} using ruled']) AS target,
     part('source.p.feed', more => '{"source_name": "raw", "schema": "review", "identifier": "Triggered", "relation_name": null}') AS raw,
     part('m') AS plain,
     part('m', config => jsonb_build_object('post-hook', jsonb_build_array(jsonb_build_object('sql', 'delete from ' || target)))) AS hooked;
-- Expected: 12 x block, 6 x pass

-- A model reads another through a view that dbt does not build. In CI that view still reads prod, so the reader comes out identical.
CALL fill('m', 'SELECT 1 AS id', 'SELECT 2 AS id');
CALL fill('reader', 'SELECT 1 AS id', 'SELECT 1 AS id');
CREATE VIEW over_m AS TABLE prod.m;
CREATE FUNCTION with_reader(sql text) RETURNS jsonb RETURN compiled('m', sql) || compiled('reader', 'select id from review.over_m');
SELECT accept, assessed(with_reader('select 1 as id'), with_reader('select 2 as id'), built('m', 'reader'), accept, 'state:affected')
FROM unnest('{m, m reader}'::text[]) AS accept;
-- Expected: block, pass
UPDATE ci.m SET id = 1;
SELECT 'where the model behind the view is identical, which passes',
       assessed(with_reader('select 1 as id'), with_reader('select abs(1) as id'), built('m', 'reader'), selector => 'state:affected');
-- Expected: pass
\i test/review_end.psql
