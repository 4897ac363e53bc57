-- The ways from an edit to a node that neither its compiled SQL nor its refs show.
\set ECHO none
\i test/impact/projects.psql
\set ECHO all
\pset format unaligned
\pset tuples_only on
CREATE SCHEMA prod;
\set p '{"p": "select id, a, b as updated_at from t"}'
\set edit '{"p": "select id, a, -b as updated_at from t"}'

-- A branch that no rendering shows may read any column of a parent.
\set macros '{"sundays": "{% if run_started_at.weekday() == 6 %} where a > 1 {% endif %}"}'
SELECT jinja, effects(:'p'::jsonb || jsonb_build_object('m', jsonb_build_object(
    'sql', 'select id from @p ' || jinja, 'compiled_code', 'select id from prod.p')), :'edit', :'macros')
FROM unnest(ARRAY['{% if is_incremental() %} where a > 1 {% endif %}', $${{ 'limit 1' if target.name == 'ci' }}$$,
                  '{{ sundays(1) }}', $${{ 'limit 1' if target.type == 'duckdb' }}$$]) AS jinja;

-- A view or a function that dbt does not know can read a model.
CREATE TABLE prod.p (id int, a int, updated_at int);
CREATE VIEW prod.ids AS SELECT id FROM prod.p;
CREATE VIEW over_ids AS TABLE prod.ids;
CREATE VIEW over_p AS TABLE prod.p;
CREATE MATERIALIZED VIEW over_view AS TABLE over_p;
CREATE FUNCTION latest() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT max(updated_at) FROM prod.p); END';
CREATE FUNCTION parsed() RETURNS int RETURN (SELECT max(updated_at) FROM over_p);
CREATE FUNCTION elsewhere() RETURNS int LANGUAGE sql AS 'SELECT max(p.a) FROM t AS p';
CREATE VIEW over_function AS SELECT latest();
\set ids '{"ids": "select id from @p"}'
SELECT sql, effects(:'p'::jsonb || :'ids' || jsonb_build_object('m', sql, 'z', 'table @m'), :'edit')
FROM unnest(ARRAY['table over_p', 'table raw.over_view', 'select latest()', 'select parsed()', 'table over_function',
                  'table over_ids', 'select elsewhere()', 'select id as over_p from t']) AS sql;
SELECT explained(:'p'::jsonb || '{"source.s": {"schema": "raw", "identifier": "over_p", "sql": ""}, "m": {"sql": "table @s", "compiled_code": "table raw.over_p"}}', :'edit');
SELECT effects(:'p'::jsonb || '{"m": "table over_p"}', '{"p": "SELECT id, a, b AS updated_at FROM t"}');
-- A preview cannot put the new rows behind the view.
INSERT INTO t (id, b) VALUES (1, 1);
SELECT unique_id, status FROM dbt_state_preview(project('prod', :'p'::jsonb || '{"z": "table over_p"}'),
                                                project('ci', :'edit'::jsonb || '{"z": "table over_p"}'), 'p z') ORDER BY 1;

-- A hook that was not edited can carry a change into another table.
CREATE FUNCTION hooked(sql text, hook text) RETURNS jsonb
RETURN jsonb_build_object('sql', sql, 'config', jsonb_build_object('post-hook', jsonb_build_array(jsonb_build_object('sql', hook))));
\set others '{"log": "select 1 as id", "z": "table @log", "reads_u": "table u"}'
\set macros '{"fill": "insert into {{ x }} select id from {{ this }}", "clean": "delete from {{ x }} where log > 1", "purge": "delete from {{ x }} using {{ ref(''log'') }}"}'
SELECT hook, effects(:'p'::jsonb || :'others' || jsonb_build_object('m', hooked('table @p', hook)), :'edit', :'macros')
FROM unnest(ARRAY[
    'insert into {{ ref("log") }} select updated_at from {{ this }}', 'DELETE FROM ONLY "prod"."log" USING t AS x, {{ this }}',
    'update {{ this.schema }}.log set id = (select max(id) from prod.p)', '{{ fill(ref("log")) }}', '{{ fill("prod.log") }}',
    '{% do run_query("insert into prod.log select id from " ~ this) %}', 'insert into u select * from {{ this }}',
    -- These change no other table.
    'insert into {{ ref("log") }} values (''{{ this }}'')', 'insert into archive.log select id from {{ this }}', '{{ clean(this) }}',
    '{{ purge(this) }}', 'alter table {{ this }} add foreign key (id) references {{ ref("log") }}']) AS hook;
-- So can one of the project's, and one that reads what is not its node's parent.
SELECT explained(:'p'::jsonb || :'others' || '{"operation.end": "insert into prod.log select updated_at from prod.p"}', :'edit');
SELECT explained(:'p'::jsonb || '{"operation.end": "update prod.p set a = updated_at", "m": "select a from @p"}', :'edit');
SELECT effects(:'p'::jsonb || jsonb_build_object('m', hooked('table u', 'delete from {{ this }} using prod.p')), :'edit');
-- An edited hook can write to its node's parent, and a hook goes with its model.
SELECT effects(:'others'::jsonb || jsonb_build_object('m', hooked('table @log', 'analyze')),
               jsonb_build_object('m', hooked('table @log', hook)))
FROM unnest(ARRAY['delete from {{ ref("log") }}', 'delete from {{ this }} using {{ ref("log") }}']) AS hook;
SELECT explained(:'others'::jsonb || jsonb_build_object('m', hooked('table u', 'truncate prod.log')), '{"m": null}');

-- A table has its contract's order of columns, which only pg_dbt_state's record shows.
CREATE FUNCTION ordered(side text, names text) RETURNS jsonb RETURN jsonb_set(project(side, '{
    "m": {"sql": "select id, a from t", "config": {"contract": {"enforced": true}}, "contract": {"enforced": true},
          "columns": {"ID": {"data_type": "int"}, "a": {"data_type": "int"}}},
    "by_name": "select id from @m", "by_position": "select x from @m as m (x, y)", "star": "select * from @m"}'),
    '{metadata,env}', jsonb_strip_nulls(jsonb_build_object('dbt_state.columns.model.p.m', replace(names, ' ', E'\n'))));
SELECT names, (SELECT string_agg(concat_ws(' ', short(unique_id), column_name, effect), ', ')
               FROM dbt_state_impact(ordered('prod', 'ID a'), ordered('ci', names)))
FROM unnest(ARRAY['ID a', 'a ID', 'a a gone', NULL]) AS names;
SELECT * FROM dbt_state_changes(ordered('prod', 'ID a'), ordered('ci', 'a ID'));
DROP SCHEMA raw, prod CASCADE;
