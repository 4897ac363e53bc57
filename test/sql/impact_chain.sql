-- How an effect travels from model to model, and which edit it goes back to.
\set ECHO none
\i test/impact/projects.psql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\set chain '{"p": "select id, a, b from t", "q": "select *, a * 2 as twice from @p", "big": "select id from @q where twice > 2", "ids": "select id, b from @q", "test.ok": "select * from @ids where b is null"}'

-- An added column stops at the first model that lists its columns.
SELECT explained(:'chain', '{"p": "select id, a, b, g from t"}');
-- A changed one reaches what is made from it, until it decides rows.
SELECT explained(:'chain', '{"p": "select id, a + 1 as a, b from t"}');
SELECT explained(:'chain', '{"p": "select id, a, b from t where g is null"}');
-- Two edits, each with its own effects.
SELECT explained(:'chain', '{"p": "select id, a, -b as b from t", "q": "select *, a * 3 as twice from @p"}');
-- A rename in parent and child together, and a model taken out of another.
SELECT explained(:'chain', '{"p": "select id, a as amount, b from t", "q": "select id, amount as a, b, amount * 2 as twice from @p"}');
SELECT explained(:'chain', '{"base": "select * from t", "p": "select id, a, b from @base"}');

-- Breakage.
SELECT explained(:'chain', '{"p": "select id, b from t"}');
SELECT explained(:'chain', '{"p": "select id, a::text, b from t"}');
SELECT explained(:'chain', '{"ids": "select id from @q"}');
SELECT explained(:'chain', '{"p": "select id, a, b, 1 as twice from t"}');
SELECT explained(:'chain', '{"more": "select nothing from @p"}');
SELECT explained('{"p": "select id, a from t", "m": "select c from @p join u using (id)"}', '{"p": "select id, a, 1 as c from t"}');
SELECT explained('{"p": "select id, a from t", "m": "select * from @p union select 1, 2"}', '{"p": "select id, a, b from t"}');
SELECT explained('{"p": "select id, a from t", "m": "select * from @p union all select 1, 2"}', '{"p": "select a, id from t"}');

-- What fails in prod too is not the pull request's doing, and neither is what a stand-in lacks.
SELECT explained('{"p": "select id, a from t", "m": "select absent(a) from @p"}', '{"p": "select id, -a as a from t"}');
SELECT effects('{"p": "select id from t", "m": "select id from @p"}', jsonb_build_object('m', sql))
FROM unnest(ARRAY['select ctid::text as id from @p', 'select id from @p tablesample system (1)', 'select p as id from @p',
                  'select id from @p where tableoid <> ''ci.p''::regclass', 'select (null::ci.p).id from @p']) AS sql;

-- A column may be qualified with the whole name, and two parents may share their last one.
SELECT effects('{"p": "select id, a from t", "m": "select @p.a from @p"}', '{"p": "select id, b as a from t"}');
SELECT effects('{"u": "select id, a from t", "m": "select raw.u.c from @u, raw.u"}', '{"u": "select id, b as a from t"}');

-- A model's name without ref() still means the model.
SELECT explained('{"p": "select id, a from t", "a_reader": "select a from prod.p"}', '{"p": "select id, b as a from t"}');
SELECT effects('{"p": "select id from t union select id from prod.q", "q": "select id from @p"}', '{"p": "select a as id from t union select id from prod.q"}');

-- The order of rows only counts where something can tell it, and then the parent must be built.
SELECT effects('{"p": "select id from t order by a", "m": "select sum(id) from @p"}', '{"p": "select id from t order by b"}');
SELECT explained('{"p": "select id from t order by a", "q": "select * from @p", "m": "select id from @q limit 1"}', '{"p": "select id from t order by b"}');

-- A function that is handed a query may read any parent.
SELECT effects($${"p": "select id, a from t", "m": "select id, query_to_xml('select a from p', true, true, '') as x from @p"}$$,
               '{"p": "select id, b as a from t"}');
-- So may one whose code reads a table, or calls another that might.
CREATE FUNCTION plain(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN abs($1); END';
CREATE FUNCTION reading(int) RETURNS int IMMUTABLE RETURN (SELECT max(a) FROM t);
CREATE FUNCTION calling(int) RETURNS int LANGUAGE sql AS 'SELECT reading ($1)';
SELECT effects('{"p": "select id, a from t", "m": "select plain(id), reading(id), calling(id) from @p"}', '{"p": "select id, b as a from t"}');

-- The selector, alone and with others.
SELECT selector, names(selector, project('ci', :'chain'::jsonb || '{"p": "select id, a + 1 as a, b from t", "ids": "SELECT id, b FROM @q"}'), project('prod', :'chain'))
FROM unnest(ARRAY['state:affected', 'state:impacted', 'state:affected,state:impacted', 'state:affected+', 'state:affected state:affected,q']) AS selector;
DROP SCHEMA raw CASCADE;
