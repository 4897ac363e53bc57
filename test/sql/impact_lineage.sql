-- dbt_state_lineage, and what it and dbt_state_impact promise of any call.
\set ECHO none
\i test/impact/projects.psql
\set ECHO all
\pset format unaligned
\pset tuples_only on
CREATE FUNCTION lineage(nodes jsonb, selector text DEFAULT NULL) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT concat_ws(' ', concat_ws('.', short(unique_id), column_name), data_type, kind, short(parent_id) || '.' || parent_column, detail)
    FROM dbt_state_lineage(project('ci', nodes), selector)
$$;

SELECT lineage($${"p": "select id, a + b as total, 'x'::varchar(3) as tag, now() as seen, ts::timestamptz::date as day from t where g > ''",
                  "q": "select p.id, seen, random() * c as noise, count(*) over (partition by tag) as peers from @p join u on u.a = total",
                  "test.ok": "select count(*) from @q where id is null"}$$);
SELECT lineage('{"m": "with c as (select * from t) select id, (select max(c) from u where u.a = c.a) as top from c order by b limit 1"}');
SELECT lineage('{"m": "select id, a from t union all select id, 1 from u"}');
SELECT lineage('{"m": "select id from t except select c from u"}');
SELECT lineage('{"m": "select to_jsonb(u) as doc from u"}');
SELECT lineage('{"m": "with recursive r (x, y) as (select a, b from t union all select y, x from r, u where c > 0) select x from r"}');
SELECT lineage('{"m": "select id, g from t group by id"}');

-- What cannot be analysed has the columns of its relation, if there is one.
CREATE SCHEMA ci;
CREATE TABLE ci.codes (code text);
CREATE TABLE ci.built (id int);
SELECT lineage('{"seed.codes": "", "built": {"sql": "", "language": "python"}, "unbuilt": {"sql": "x", "compiled_code": null},
                 "x": "select * from @codes, @built", "y": "select * from @unbuilt", "z": "select nothing"}');

-- A selector, an ephemeral model, and a ref that --defer compiled to another schema.
SELECT lineage('{"e": {"sql": "select a from t", "config": {"materialized": "ephemeral"}}, "other": "select 1",
                 "m": {"sql": "select a from @e", "compiled_code": "with __dbt__cte__e as (select a from t) select a from __dbt__cte__e"}}', '+m');
SELECT lineage('{"p": "select a from t", "m": {"sql": "select a from @p", "compiled_code": "select a from db.prod.p"}}', 'm');
SELECT lineage(replace('{"seed.u": "", "m": {"sql": "select c from @u", "compiled_code": "select c from DB.raw.u"}}', 'DB', current_database())::jsonb);

-- Nothing runs, no lock or setting stays, and a read-only transaction will do.
CREATE FUNCTION boom() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RAISE ''it ran''; END';
BEGIN READ ONLY;
SELECT change('select boom() as v from t', 'select boom() + 1 / 0 as v from t');
SELECT change('select id from t', 'with gone as (delete from t returning id) select id from gone');
SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND relation = 't'::regclass;
SELECT setting = reset_val FROM pg_settings WHERE name = 'TimeZone';
COMMIT;

-- A long chain of models needs no stack, and CTEs that each read the last one twice take no time.
CREATE FUNCTION chain(side text, first text) RETURNS jsonb LANGUAGE sql AS $$
    SELECT manifest(VARIADIC array_agg(node('model.p.m' || i, CASE WHEN i > 1 THEN ARRAY['model.p.m' || i - 1] END, jsonb_build_object(
        'schema', side, 'raw_code', CASE i WHEN 1 THEN first END,
        'compiled_code', CASE i WHEN 1 THEN first ELSE format('select p.id, p.a + 1 as a from %I.m%s p join u using (id) where c > 0', side, i - 1) END))))
    FROM generate_series(1, 2000) AS i
$$;
SET max_stack_depth = '100kB';
SELECT column_name, effect, origin_id, count(*) FROM dbt_state_impact(chain('prod', 'select id, a from t'), chain('ci', 'select id, b as a from t')) GROUP BY 1, 2, 3;
RESET max_stack_depth;
SELECT change(replace(sql, '?', 'a'), replace(sql, '?', 'b'))
FROM (SELECT 'with c0 as (select id, ? as v from t), '
             || string_agg(format('c%s as (select x.id, x.v + y.v as v from c%s x join c%2$s y using (id))', i, i - 1), ', ')
             || ' select * from c200' FROM generate_series(1, 200) AS i) AS doubling (sql);

-- Bad arguments.
SELECT failure(format('SELECT FROM %s', call)) FROM unnest(ARRAY[
    'dbt_state_lineage(NULL)', $$dbt_state_lineage('{}')$$, $$dbt_state_lineage(doc('run_results'))$$,
    $$dbt_state_lineage(doc('pr'), '')$$, $$dbt_state_lineage(doc('pr'), 'state:affected')$$, $$dbt_state_lineage(doc('pr'), NULL, '[]')$$,
    $$dbt_state_impact(NULL, doc('pr'))$$, $$dbt_state_impact(doc('prod'), NULL)$$, $$dbt_state_impact(doc('prod'), '{}')$$,
    $$dbt_state_impact(doc('prod'), doc('pr'), '{"raw": "x"}')$$,
    $$dbt_state_lineage(project('ci', '{"m": {"sql": "", "compiled_code": 1}}'))$$]) AS call;
DROP SCHEMA raw, ci CASCADE;
