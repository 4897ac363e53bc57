-- What an edit to one SELECT can change.  Each case has the answer that it must get.
\set ECHO none
\i test/impact/projects.psql
\set ECHO all
\pset format unaligned
CREATE FUNCTION twice(int) RETURNS SETOF int LANGUAGE sql AS 'VALUES ($1), ($1)';
CREATE TABLE cases (want text, before text, after text);

-- The same result, written otherwise.
INSERT INTO cases SELECT 'none', * FROM (VALUES
    ('select id, a from t', E'-- note\nSELECT "id",\n  T.A /* here */ FROM raw.T'),
    ('select * from u', 'select id, a, c from u'),
    ('select cast(a as bigint) as v from t', 'select a::int8 as v from t'),
    ('select id from t where a > 1 and b < 2', 'select id from t where 2 > b and 1 < a'),
    ('select id from t', 'with unused as (select 1 / 0), c as materialized (select *, a + 1 as unread from t) select id from c'),
    ('select t.a + 1 as v, c from t join u using (id) where b > 1',
     'with c as (select id, a + 1 as v from t where b > 1) select v, u.c from c, u where u.id = c.id'),
    ('select t.id, c from t left join u on t.a = u.a', 'select t.id, c from u right join t on t.a = u.a'),
    ('select t.id, c from t left join u using (a) where b > 1', 'select t.id, c from (select * from t where b > 1) t left join u using (a)'),
    ('select distinct g, a from t', 'select g, a from t group by a, g'),
    ('select g, sum(a) from t group by 1 having sum(a) > 1', 'select * from (select g, sum(a) from t group by g) s where sum > 1'),
    ('select sum(a) over w from t window w as (order by id)', 'select sum(a) over (order by id range unbounded preceding) from t'),
    ('select id from t', 'select id from t order by a'),
    ('with recursive q (n) as (select 1 union select n + 1 from q where n < 3), r (n) as (table q union select -n from r) table r',
     'with recursive r (n) as ((with recursive q (n) as (select 1 union select n + 1 from q where n < 3) table q) union select -n from r) table r'),
    ('select id from t', 'select t.id from t left join (select a, max(c) from u group by a) m on m.a = t.b'),
    ('select id, now(), random() from t', 'select id, now(), random() from t -- note'),
    ('select id from t where exists (select a from u where u.a = t.a)', 'select id from t where exists (select 1 from u where t.a = u.a)')) AS v;

-- Only some columns.
INSERT INTO cases VALUES
    ('a values', 'select id, a from t', 'select id, a + 1 as a from t'),
    ('reordered', 'select id, a from t', 'select a, id from t'),
    ('a removed, z added', 'select id, a from t', 'select id, a as z from t'),
    ('v retyped', 'select g::varchar(5) as v from t', 'select g::varchar(6) as v from t'),
    ('g values', 'select g from t', 'select g collate "C" as g from t'),
    ('v values', 'select n * 1.0 as v from t', 'select n * 1.00 as v from t'),
    ('v values', $$select '2026-01-01'::timestamptz as v$$, $$select '2026-01-01 00:00-08'::timestamptz as v$$),
    ('total added', 'select id from t', 'select t.id, total from t cross join (select sum(c) as total from u) s'),
    ('n values', 'select count(*) as n from t', 'select count(*) as n from t where a > 1'),
    ('a values', 'select x.id, x.a from t x join t y on x.b = y.id', 'select x.id, y.a from t x join t y on x.b = y.id'),
    ('a values', 'select id, a from t union all select id, a from u', 'select id, a from t union all select id, c from u'),
    ('doc values', 'select id, to_jsonb(c) as doc from (select id, a from t) c', 'select id, to_jsonb(c) as doc from (select id, a as z from t) c'),
    ('v values', 'select id, array(select c from u order by a) as v from t', 'select id, array(select c from u order by id) as v from t'),
    ('v values', $$select g, string_agg(g, '') as v from (select * from t order by a) s group by g$$,
                 $$select g, string_agg(g, '') as v from (select * from t order by b) s group by g$$),
    ('v values', 'select id, xmlelement(name a, g) as v from t', 'select id, xmlelement(name b, g) as v from t'),
    ('v values', 'select id, arr[1:] as v from t', 'select id, arr[:1] as v from t'),
    ('v values', 'select id, make_interval(days => a) as v from t', 'select id, make_interval(hours => a) as v from t'),
    ('y values', 'with c as (select random() as r) select r as x, r as y from c', 'with c as (select random() as r) select r as x, random() as y from c'),
    ('w values', 'with recursive r (n, w) as (select 1, 1 union all select n + 1, w * 2 from r where n < 5) select * from r',
                 'with recursive r (n, w) as (select 1, 1 union all select n + 1, w * 3 from r where n < 5) select * from r'),
    ('x values, y values',
     'with recursive r (n, x, y) as (select 1, 1, 1 union all select n + 1, y, y + 1 from r where n < 5) select * from r',
     'with recursive r (n, x, y) as (select 1, 1, 1 union all select n + 1, y, y + 2 from r where n < 5) select * from r');

-- It looks like a refactoring, and is none.
INSERT INTO cases VALUES
    ('v values', 'select t.id, coalesce(c, 0) as v from t left join u using (id)',
                 'select t.id, v from t left join (select id, coalesce(c, 0) as v from u) u using (id)'),
    ('v values', 'select t.id, 1 as v from t left join u using (id)', 'select t.id, v from t left join (select id, 1 as v from u) u using (id)'),
    ('rows', 'select t.id from t left join u using (id) where c > 1', 'select t.id from t left join (select * from u where c > 1) u using (id)'),
    ('rows', 'select t.id from t full join u using (id) where b > 1', 'select t.id from (select * from t where b > 1) t full join u using (id)'),
    ('r values', 'select id, rank() over (order by a) as r from t where b > 1',
                 'select id, r from (select *, rank() over (order by a) as r from t) s where b > 1'),
    ('rows', 'select id from t where a > 1 order by id limit 3', 'select id from (select * from t order by id limit 3) s where a > 1'),
    ('v values', 'select a, coalesce(a, 0) as v from t group by rollup (a), b, coalesce(a, 0)',
                 'select a, coalesce(a, 0 + 0) as v from t group by rollup (a), b, coalesce(a, 0)'),
    ('v values', 'select x as v from (select a as x, a as y from t) s group by rollup (x, y)',
                 'select y as v from (select a as x, a as y from t) s group by rollup (x, y)'),
    ('rows', 'select unnest(arr) as x, unnest(arr) as y from t', 'select x, unnest(arr) as y from (select arr, unnest(arr) as x from t) s'),
    ('rows', 'select unnest(arr) as x from t group by 1, arr', 'select unnest(arr) as x from (select unnest(arr) as k, arr from t) s group by k, arr'),
    ('rows', 'select id from t', 'select id from (select id, twice(a) from t) s'),
    ('rows', 'select id from t', 'select t.id from t left join (select a, c from u group by a, c) m on m.a = t.b'),
    ('rows', 'select id from t', 'select t.id from t left join (select a from u group by rollup (a)) m on m.a = t.b'),
    ('rows', 'select id from t', 'select t.id from t left join (select a, max(c) from u group by a) m on m.a = m.max'),
    ('rows', 'select id from t', 'select t.id from t, (select sum(c) from u having sum(c) > 1) s'),
    ('rows', 'select id from t', 'select id from only t'),
    ('rows, r added', 'select id from (select * from t order by a) s limit 1', 'select id, rank() over (order by b) as r from (select * from t order by a) s limit 1'),
    ('unknown', 'select 7 as k, 7 as l from t group by rollup (k)', 'select 7 as k, 7 as l from t group by rollup (l)'),
    ('s values', 'select sum(a::float8) as s from t', 'select sum(a::float8) as s from (select * from t order by b) x'),
    ('v values', 'select (select r from (select random() as r) x) as v from t', 'select (select r from (select random() as r, t.id) x) as v from t'),
    ('rows', 'select id from t tablesample system (5)', 'select id from t tablesample system (6)'),
    ('rows', 'select g from t', 'select distinct g from t'),
    ('rows', 'select id from (select id, a from t except select id, a from u) s', 'select id from (select id, a from t except select id, c from u) s'),
    ('rows', 'select c from (select id from t) s natural join u', 'select c from (select id, a from t) s natural join u'),
    ('rows', 'select v from t, jsonb_to_record(j) as r (v int)', 'select w as v from t, jsonb_to_record(j) as r (w int)'),
    ('v values', 'select (select max(x.a) from u x where x.id < y.id) as v from u y', 'select (select max(x.a) from u x where y.id < x.id) as v from u y'),
    ('rows', 'select (select sum(u.a) from t limit 1) as v from u', 'select (select sum(t.a) from t limit 1) as v from u');

-- Only one plain SELECT is analysed.
INSERT INTO cases SELECT want, 'select id from t', after FROM (VALUES
    ('unknown', 'delete from t returning id'),
    ('unknown', 'with gone as (delete from t returning id) select id from gone'),
    ('unknown', 'select id from t; select id from t'),
    ('unknown', 'select id into copy from t'),
    ('unknown', 'select id from (select id from t for update) s'),
    ('unknown', '-- nothing'),
    ('unknown', 'select id from elsewhere.raw.t'),
    ('broken', 'select id from t;'),
    ('broken', 'select id, from t'),
    ('broken', 'select id from missing'),
    ('broken', 'select id, id from t'),
    ('broken', 'select row(id, a) as id from t'),
    ('broken', $$select id from t where a = 'one'$$)) AS v (want, after);

SELECT count(*) FROM cases;
-- A server that was built without libxml refuses that SQL.
DELETE FROM cases WHERE before LIKE '%xmlelement%' AND NOT EXISTS (SELECT FROM pg_config WHERE setting LIKE '%--with-libxml%');
SELECT *, change(before, after) FROM cases WHERE change(before, after) IS DISTINCT FROM want;
DROP SCHEMA raw CASCADE;
