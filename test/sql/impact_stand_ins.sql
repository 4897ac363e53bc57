-- A parent is analysed as a stand-in, which is not quite a table.  Only what a table would refuse too is broken.
\set ECHO none
\i test/impact/projects.psql
\set ECHO all
\pset format unaligned
CREATE SCHEMA prod;
CREATE TABLE prod.parent AS SELECT id, a FROM t;
CREATE FUNCTION doubled(prod.parent) RETURNS int RETURN $1.a * 2;
SET search_path = raw, prod, public;

CREATE FUNCTION child_with(sql text, parent jsonb DEFAULT '"select id, a from t"') RETURNS text
RETURN effects(jsonb_build_object('parent', parent, 'm', 'select id from @parent'), jsonb_build_object('m', sql));

SELECT want, child_with(sql), sql FROM (VALUES
    ('unknown', 'select (array_agg(p order by id))[1].a from @parent p'),
    ('unknown', 'select (array_agg(p.*))[1].a from @parent p'),
    ('unknown', 'select (last).a from (select lag(p) over () as last from @parent p) s'),
    ('unknown', 'select (coalesce(p, q)).a from @parent p, @parent q'),
    ('unknown', 'select (u).a from (select unnest(array_agg(p)) as u from @parent p) s'),
    ('unknown', $$select (jsonb_populate_record(p, '{}')).a from @parent p$$),
    ('added', 'select doubled(p) from @parent p'),
    ('added', 'select p.doubled from @parent p'),
    ('broken', 'select p.nope from @parent p'),
    ('broken', 'select nope from @parent p'),
    ('broken', 'select p is null as x, nope from @parent p'),
    ('broken', 'select p is null as x, count(*) from @parent p'),
    ('broken', 'select p is null as x from @parent p union select true, 1'),
    ('broken', 'select a from @parent group by id')) AS cases (want, sql);

-- The row type that the search_path finds today is not the one that the parent will have.
SELECT 'unknown', child_with('select (null::parent).b from @parent', '"select id, a, b from t"');

-- An incremental model may have a key, and keeps the columns that its SQL has lost.
SELECT 'unknown', child_with('select a from @parent group by id', '{"sql": "select id, a from t", "config": {"materialized": "incremental"}}');
SELECT 'unknown', child_with('select a from @parent', '{"sql": "select id from t", "config": {"materialized": "incremental"}}');
SELECT 'broken', child_with('select a from @parent', '"select id from t"');

-- The analysis runs nothing, not even the CHECK of a domain in a literal.
CREATE SEQUENCE numbers;
CREATE FUNCTION take_lock(int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_lock($1); RETURN true; END';
CREATE DOMAIN counted AS int CHECK (nextval('numbers') > 0);
CREATE DOMAIN locking AS int CHECK (take_lock(VALUE));
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TYPE pair AS (n counted);
CREATE TYPE span AS RANGE (subtype = counted);
CREATE TABLE lists (list counted[]);
BEGIN;
SELECT want, change('select 1 as v', sql), sql FROM (VALUES
    ('unknown', $$select '{1}'::counted[] as v$$),
    ('unknown', $$select '{1}'::locking[] as v$$),
    ('unknown', $$select '(1)'::pair as v$$),
    ('unknown', $$select '[1,2]'::span as v$$),
    ('unknown', $$select 1 as v from lists where list = '{1}'$$),
    ('retyped', $$select '1'::counted as v$$),
    ('retyped', $$select '{1}'::positive[] as v$$)) AS cases (want, sql);
SELECT count(*) AS locks FROM pg_locks WHERE pid = pg_backend_pid() AND (locktype = 'advisory' OR relation = 'numbers'::regclass);
COMMIT;
SELECT is_called FROM numbers;

-- Afterwards the CHECK runs as ever.
SELECT '{1}'::counted[];
DROP SCHEMA raw, prod CASCADE;
