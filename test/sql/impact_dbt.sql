-- What dbt adds to the SQL: Jinja, configs, hooks and the other kinds of node.
\set ECHO none
\i test/impact/projects.psql
\set ECHO all
\pset format unaligned
\pset tuples_only on
CREATE SCHEMA prod;
\set p '{"p": "select id, a, b from t"}'
\set other_b '{"p": "select id, a, -b as b from t"}'
\set reader '{"z": "select id from @m"}'
CREATE FUNCTION with_m(m jsonb) RETURNS jsonb RETURN :'p'::jsonb || :'reader' || jsonb_build_object('m', m);
CREATE FUNCTION m(sql text, more jsonb DEFAULT '{}') RETURNS jsonb RETURN jsonb_build_object('sql', sql) || more;

-- What has no SQL is unknown once it may be touched, and so is what reads it.
CREATE TABLE prod.m (id int);
SELECT explained(with_m(m('@p', '{"language": "python"}')), :'other_b');
SELECT explained(with_m(m('@p', '{"language": "python"}')), '{"z": "SELECT id FROM @m"}');
SELECT explained(with_m(m('select id from @p', '{"compiled_code": null}')), '{"m": "SELECT id FROM @p"}');
SELECT string_agg(effect || ': ' || detail, E'\n')
FROM dbt_state_impact(project('prod', :'p'), jsonb_set(project('ci', :'other_b'), '{metadata,adapter_type}', '"snowflake"'));
DROP TABLE prod.m;

-- An untouched node's SQL may come from either side.
SELECT effects(with_m(m('select id, b from @p', '{"compiled_code": null}')), :'other_b'::jsonb || '{"m": "select id, b from @p"}');
SELECT effects(with_m('"select id, b from @p"'), :'other_b'::jsonb || jsonb_build_object('m', m('select id, b from @p', '{"compiled_code": null}')));

-- An edit to code with a branch that the compile did not show.
\set incremental '{"config": {"materialized": "incremental"}}'
SELECT explained(with_m(m('select id from @p {% if is_incremental() %} where a > 1 {% endif %}', :'incremental')),
                 jsonb_build_object('m', m('select id from @p {% if is_incremental() %} where a > 2 {% endif %}', :'incremental')));
-- Its shown SQL can still break a reader.
SELECT effects(with_m(m('select id from @p {% if is_incremental() %} where a > 1 {% endif %}', :'incremental')),
               jsonb_build_object('m', m('select a from @p {% if is_incremental() %} where a > 1 {% endif %}', :'incremental')));
-- A key decides which rows a later run keeps.
SELECT key, effects(with_m(m('select * from @p', jsonb_build_object('config', '{"materialized": "incremental"}' || jsonb_build_object('unique_key', key)))), :'other_b')
FROM unnest(ARRAY['id', 'b']) AS key;

-- A macro that asks the warehouse, and a parent that the SQL does not show.
\set star '{"star": "{{ adapter.get_columns_in_relation(x) }}"}'
SELECT explained(with_m('"select {{ star(1) }} id, b from @p"'), '{"p": "select id, a from t"}', :'star');
SELECT effects(with_m('"select {{ star(1) }} id, b from @p"'), '{"p": "SELECT id, a, b FROM t"}', :'star');
SELECT effects(with_m('"select {{ star(1) }} id from @p"'), '{"p": "select id, a, b from t order by a"}', :'star');
-- An edit to such a model only shows in SQL that was compiled against prod's tables.
CREATE TABLE prod.p (id int, a int, b int);
CREATE TABLE prod.m (id int);
SELECT schema, explained(with_m('"select {{ star(1) }} id from @p"'),
                         jsonb_build_object('m', m('select {{ star(2) }} id from @p', jsonb_build_object('compiled_code', format('select id from %s.p', schema)))), :'star')
FROM unnest(ARRAY['prod', 'ci']) AS schema;
DROP TABLE prod.p, prod.m;
SELECT explained(with_m('"select id from t -- depends_on: @p"'), :'other_b');

-- A view draws its random values at each read, and a table only once.
SELECT kind, effects(jsonb_build_object('p', m('select id, random() as r from t', jsonb_build_object('config', jsonb_build_object('materialized', kind))),
                                        'm', 'select x.id from @p x join @p y using (r)'),
                     '{"m": "with c as (select * from @p) select x.id from c x join c y using (r)"}')
FROM unnest(ARRAY['view', 'table']) AS kind;

-- Configs.
SELECT config, effects(with_m('"select id from @p"'), jsonb_build_object('m', m('select id from @p', jsonb_build_object('config', config, 'unrendered_config', config))))
FROM jsonb_array_elements('[{"materialized": "view"}, {"materialized": "table"}, {"unique_key": "id"}, {"never_heard_of": 1},
    {"sql_header": "set timezone = 1;"}, {"post-hook": [{"sql": "analyze"}]}, {"grants": {"select": ["bi"]}}, {"meta": {"k": 1}},
    {"indexes": [{"columns": ["id"]}]}, {"alias": "other"}]') AS config;

-- Which hooks can write?
\set hook_macros '{"allow": "grant select on {{ x }} to bi", "clean": "delete from {{ x }}", "both": "{{ allow(x) }}; {{ clean(x) }}", "role": "bi", "route": "{{ return(adapter.dispatch(''route'')(x)) }}", "default__route": "analyze {{ x }}", "run": "{% set sql %} grant usage on schema s to bi {% endset %}{% do run_query(sql) %}", "sneak": "{% set sql = ''truncate '' ~ x %}{% do run_query(sql) %}", "give": "{% do return(''update '' ~ x) %}", "again": "{{ again(x) }}"}'
SELECT CASE effects(with_m(m('select id, b from @p', jsonb_build_object('config', jsonb_build_object('post-hook', jsonb_build_array(jsonb_build_object('sql', hook)))))),
                    jsonb_build_object('m', m('select id, -b as b from @p', jsonb_build_object('config', jsonb_build_object('post-hook', jsonb_build_array(jsonb_build_object('sql', hook)))))),
                    :'hook_macros')
           WHEN 'm.b values' THEN 'harmless' WHEN 'm unknown, z unknown' THEN 'writes' END, hook
FROM unnest(ARRAY[
    'GRANT SELECT ON {{ this }} TO {{ role(1) }}', 'revoke all on {{ this }} from public; analyze {{ this }};',
    '/* fast */ create unique index on {{ this }} (id)', 'comment on table {{ this }} is ''a; b''', '{{ allow(this) }}',
    '{{ route(this) }}', '{{ run(this) }}', '{% if target.name == "prod" %} {{ allow(this) }} {% endif %}',
    'grant select on {{ this }} to {% for r in roles %}{{ r }}{% if not loop.last %},{% endif %}{% endfor %}',
    'delete from {{ this }}', 'analyze {{ this }}; update {{ this }} set b = 1', 'create table copy as table {{ this }}',
    'analyze "it''s"; delete from {{ this }} where g = ''''', '{{ clean(this) }}', '{{ both(this) }}', '{{ sneak(this) }}',
    '{{ give(this) }}', '{{ again(this) }}', '{{ var("hook") }}', '{{ missing(this) }}', '{{ allow(this) if x else "truncate t" }}',
    '{% if x %} analyze t {% else %} truncate t {% endif %}', '{% if x %} analyze t {% endif %} truncate t',
    '{% do adapter.truncate_relation(this) %}', 'analyze {{ "t; truncate t" }}',
    '{% call statement("s") %} truncate t {% endcall %}']) AS hook;
SELECT explained(with_m(m('select id from @p', '{"config": {"post-hook": [{"sql": "{{ tidy(this) }}"}]}}')), '{}', '{"tidy": "analyze"}', '{"tidy": "truncate t"}');
-- One that writes may read a parent, or change what the SQL means.
CREATE FUNCTION hooked(sql text, hook text, moment text DEFAULT 'post-hook') RETURNS jsonb
RETURN m(sql, jsonb_build_object('config', jsonb_build_object(moment, jsonb_build_array(jsonb_build_object('sql', hook)))));
SELECT hook, effects(with_m(hooked('select id from @p', hook)), :'other_b')
FROM unnest(ARRAY['delete from {{ this }} where id = 1', 'delete from {{ this }} using {{ this.schema }}.p']) AS hook;
SELECT moment, effects(with_m(hooked('select id from @p', 'set datestyle = dmy', moment)),
                       jsonb_build_object('m', hooked('SELECT id FROM @p', 'set datestyle = dmy', moment)))
FROM unnest(ARRAY['pre-hook', 'post-hook']) AS moment;

-- A project's hook may create a function, or fill a table.
CREATE FUNCTION half(int) RETURNS int IMMUTABLE RETURN $1 / 2;
SELECT effects('{"operation.start": "create function half() as 1", "p": "select half(a) from t", "q": "select a from t", "r": "select c from u"}',
               '{"operation.start": "create function half() as 2; truncate u"}');
SELECT effects('{"operation.start": "grant all on t to x", "p": "select half(a) from t"}', '{"operation.start": "grant all on t to y"}');
-- So may a model's.
SELECT hook, effects('{"m": "select 1 as one", "p": "select half(a) from t", "q": "select a from t", "r": "select c from u"}',
                     jsonb_build_object('m', hooked('select 1 as one', hook)))
FROM unnest(ARRAY['create function half() as 2', 'truncate u']) AS hook;

-- Contracts.
\set contract '{"config": {"contract": {"enforced": true}}, "contract": {"enforced": true}, "columns": {"ID": {"data_type": "int"}, "g": {"data_type": "varchar(3)"}}}'
SELECT explained(jsonb_build_object('p', 'select id, g from t', 'm', m('select * from @p', :'contract')), jsonb_build_object('p', sql))
FROM unnest(ARRAY['select id from t', 'select id, g, a from t', 'select id::bigint, g from t', 'select id::smallint, g::char(2) from t']) AS sql;

-- The table has the contract's order of columns, which only its relation can tell.
CREATE FUNCTION stacked() RETURNS text RETURN effects(
    jsonb_build_object('p', 'select id, g from t', 'm', m('select * from @p', :'contract'), 'z', 'select * from @m as m (x, y)'),
    '{"p": "select id, lower(g) as g from t"}');
SELECT stacked();
CREATE TABLE prod.m (g varchar(3), id int);
SELECT stacked();
DROP TABLE prod.m;

-- Seeds, sources, snapshots and ephemeral models.
CREATE TABLE prod.codes (id int, code text);
\set seeded '{"seed.codes": {"checksum": {"name": "sha256", "checksum": "1"}, "sql": ""}, "m": "select code from @codes"}'
SELECT explained(:'seeded', '{"seed.codes": {"checksum": {"name": "sha256", "checksum": "2"}, "sql": ""}}');
SELECT explained(:'seeded', '{"m": "select upper(code) as code from @codes"}');
\set source '{"source.s": {"schema": "raw", "identifier": "t", "sql": ""}, "m": {"sql": "select id from @s", "compiled_code": "select id from raw.t"}}'
SELECT explained(:'source', '{"source.s": {"schema": "raw", "identifier": "u", "sql": ""}, "m": {"sql": "select id from @s", "compiled_code": "select id from raw.u"}}');
SELECT config, effects(:'p'::jsonb || jsonb_build_object('snapshot.s', m('select * from @p', jsonb_build_object('config', config)),
                                                         'z', 'select id from @s where dbt_valid_to is null'), :'other_b')
FROM jsonb_array_elements('[{"strategy": "check", "unique_key": "id", "check_cols": "all"},
                            {"strategy": "check", "unique_key": "id", "check_cols": ["a"]}]') AS config;
\set inlined '{"e": {"sql": "select id, a, b from t", "config": {"materialized": "ephemeral"}}, "m": {"sql": "select a from @e", "compiled_code": "with __dbt__cte__e as (select id, a, b from t) select a from __dbt__cte__e"}}'
SELECT explained(:'inlined', jsonb_build_object('e', m(sql, '{"config": {"materialized": "ephemeral"}}')))
FROM unnest(ARRAY['select id, a, -b as b from t', 'select id, -a as a, b from t', 'select id from t']) AS sql;

-- A function node is called under the name that exists.
CREATE FUNCTION prod.f(int) RETURNS int IMMUTABLE RETURN $1;
\set calling '{"function.f": "select 1", "m": "select @f(a) as v, b from t"}'
SELECT explained(:'calling', '{"m": "select @f(a) as v, -b as b from t"}');
SELECT explained(:'calling', '{"function.f": "select 2"}');

-- Another database is read through schema_map.
SELECT map, (SELECT effect FROM dbt_state_impact(project('prod', '{"m": "select id from lake.events.t"}'),
                                                 project('ci', '{"m": "SELECT id FROM lake.events.t"}'), map))
FROM unnest(ARRAY[NULL, '{"lake.events": "raw"}']::jsonb[]) AS map;
DROP SCHEMA raw, prod CASCADE;
