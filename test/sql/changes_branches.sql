-- Edits that a first build on CI's target cannot judge.  "-" is no finding.
\set ECHO none
\i test/hand_made.psql
\set ECHO all
\set incremental '{"materialized": "incremental"}'

-- In each text, <<old|new>> is the edit, and IF stands for "if is_incremental()".
CREATE FUNCTION pg_temp.side(template text, choice text) RETURNS text LANGUAGE sql AS $$
    SELECT regexp_replace(replace(template, 'IF', 'if is_incremental()'), '<<([^|]*)\|((?:[^>]|>[^>])*)>>', choice, 'g')
$$;
CREATE FUNCTION pg_temp.project(code text, config text, macros jsonb, choice text) RETURNS jsonb LANGUAGE sql AS $$
    SELECT pg_temp.with_vars(manifest(VARIADIC pg_temp.model(pg_temp.side(code, choice), pg_temp.side(config, choice)::jsonb) ||
                                      ARRAY(SELECT pg_temp.macro(key, pg_temp.side(value, choice)) FROM jsonb_each_text(macros))),
                             jsonb_build_object('edited', choice, 'same', 1))
$$;
CREATE FUNCTION pg_temp.edit(code text, config text DEFAULT :'incremental', macros jsonb DEFAULT '{}') RETURNS text LANGUAGE sql AS $$
    SELECT pg_temp.unjudged(pg_temp.project(code, config, macros, '\1'), pg_temp.project(code, config, macros, '\2'))
$$;

-- Each of these changes what a later run does.
SELECT code, pg_temp.edit(code) FROM unnest(ARRAY[
    '{% IF %} where <<a|b>> {% endif %}',
    'select 1 <<|{% IF %} where a {% endif %}>>',
    $${% IF %} where a = 'x <<| >>y' {% endif %}$$,
    E'{% IF %} where a -- old<<\n| >> and b {% endif %}',
    '{% IF %} <<|-->> {{ a }} {% endif %}',
    '{% if not is_incremental() %} a {% else %} <<b|c>> {% endif %}',
    '{% if a %} a {% elif is_incremental() and b %} <<b|c>> {% endif %}',
    '{% if <<a|b>> %} {% IF %} c {% endif %} {% endif %}',
    $${{ <<'a'|'b'>> if is_incremental() else 'c' }}$$,
    '{% set later = is_incremental() %} {% if later %} <<a|b>> {% endif %}',
    '{% set days = <<3|4>> %} {% set hours = days * 24 %} {% IF %} {{ hours }} {% endif %}',
    '{% set filter %} <<a|b>> {% endset %} {% IF %} {{ filter }} {% endif %}',
    '{% set keys = [] %} {% do keys.append(<<1|2>>) %} {% IF %} {{ keys }} {% endif %}',
    'with cutoff as (select <<3|4>>) select * from t {% IF %} where a > (select * from cutoff) {% endif %}',
    'with cutoff (days) as (select <<3|4>>) select * from t {% IF %} where a > (select days from cutoff) {% endif %}',
    'with Cutoff as (select <<3|4>>) select * from t {% IF %} where a > (select * from "cutoff") {% endif %}',
    'with o as (with cutoff as (select <<3|4>>) select * from t {% IF %} where a > (table cutoff) {% endif %}) select * from o',
    'with s as (select id, greatest(<<a|b>>, c) as seen from t) select id from s {% IF %} where seen > 0 {% endif %}',
    'select id from (select <<a|b>> as seen, id from t) as s {% IF %} where seen > 0 {% endif %}',
    'with s as (select id, <<a|b>> as seen from t), p as (select id, s.seen from s) select id from p {% IF %} where seen > 0 {% endif %}',
    'with s as (select id, <<a|b>> as seen from t) select count(*) from s where seen < 9 {% IF %} and seen > 0 {% endif %}',
    'with s as (select id, <<a|b>> as seen from t), p as (select id from s order by seen {% IF %}, seen {% endif %}) select * from p',
    '{% for t in tables %} {% if not is_incremental() %} {% continue %} {% endif %} <<a|b>> {% endfor %}',
    '<<a|>> {% IF %} b {% else %} <<|a>> {% endif %}',
    '<<|a>> {% IF %} b {% endif %} <<a|>>',
    'with a as (x <<{% IF %} w {% endif %}|>>), b as (y <<|{% IF %} w {% endif %}>>) select <<1|2>> from a join b',
    '{% if load_relation(this) %} <<a|b>> {% endif %}',
    '{% if not flags.FULL_REFRESH %} <<a|b>> {% endif %}',
    $${% IF %} {{ var('edited') }} {% endif %}$$]) AS code;

-- A first build judges each of these.
SELECT code, pg_temp.edit(code) FROM unnest(ARRAY[
    'select <<a|b>> {% IF %} where c {% endif %} order by <<a|b>>',
    'with s as (select <<a|b>> as seen from t), p as (select extract(day from c), seen from s) select * from p {% IF %} where seen > 0 {% endif %}',
    'with s as (select <<a|b>> as seen from t), p as (select seen from s) select u.c, p.* from p, u {% IF %} where seen > 0 {% endif %}',
    'with s as (select <<a|b>> as seen from t) select seen from s where id in (select id from u) {% IF %} and seen > 0 {% endif %}',
    E'{% IF %} <<|\n  >>where a /* <<old|new>> */ {# <<old|new>> #} -- <<old|new>>\n {%<<|->> endif %}',
    '{% IF %} a {% else %} <<b|c>> {% endif %}',
    '{% if not is_incremental() %} <<a|b>> {% endif %}',
    '{% set n = <<1|2>> %} {{ n }} {% IF %} a {% endif %}',
    'with a as (select <<1|2>>) select * from a {% IF %} where a.id > 0 {% endif %}',
    'with o as (with A (id) as (select <<1|2>>) select * from "a" {% IF %} where a.id > 0 {% endif %}) select * from o',
    'with s as (select id, <<a|b>> as seen from t) select id, seen from s {% IF %} where seen > 0 {% endif %}',
    'with s as (select id, <<a|b>> as seen from t) select s.* from s {% IF %} where seen > (select max(seen) from m) {% endif %}',
    'with s as (select <<a|b>> as id, c as seen from t) select id from s {% IF %} where seen > 0 {% endif %}',
    'select <<a|b>> as seen from t {% IF %} where c > (select max(seen) from m) {% endif %}',
    '{% for t in tables %} {% IF %} {% break %} {% endif %} {% endfor %} <<a|b>>',
    '<<|with whole as (>> select 1 {% IF %} where a {% endif %} <<|) select * from whole>>',
    $${{ config(tags=<<'a'|'b'>>, post_hook='{% IF %} a {% endif %}') }}$$,
    $${{ var('edited') }} {% IF %} {{ var('same') }} {% endif %}$$,
    '{% if load_relation(other) %} <<a|b>> {% endif %}']) AS code;

SELECT label, pg_temp.edit(code, macros => macros::jsonb) FROM (VALUES
    ('a macro in the branch', '{% IF %} {{ f() }} {% endif %}', '{"f": "{{ g() }}", "g": "<<a|b>>"}'),
    ('a branch in a macro', '{{ f() }}', '{"f": "{{ g() }}", "g": "{% IF %} <<a|b>> {% endif %}"}'),
    ('a branch taken out of a macro', '{{ f() }}', '{"f": "<<{% IF %} a {% endif %}|>>"}'),
    ('the argument of such a macro', '{{ f(<<1|2>>) }}', '{"f": "{% IF %} {{ a }} {% endif %}"}'),
    ('the call of such a macro', '<<{{ f() }}|>>', '{"f": "{% IF %} a {% endif %}"}'),
    ('a macro as the test', '{% if f() %} <<a|b>> {% endif %}', '{"f": "{{ return(is_incremental()) }}"}'),
    ('after a return', '{{ f() }}', '{"f": "{% if not is_incremental() %}{{ return(1) }}{% endif %} <<a|b>>"}'),
    ('the strategy', '', '{"get_incremental_default_sql": "<<a|b>>"}'),
    ('only a macro outside', '{{ f() }} {% IF %} a {% endif %}', '{"f": "<<a|b>>"}'),
    ('only outside the branch of a macro', '{{ f() }}', '{"f": "select <<a|b>> {% IF %} c {% endif %}"}')) AS cases (label, code, macros);

SELECT config, pg_temp.edit('{% IF %} a {% endif %}', config, '{"get_incremental_mine_sql": ""}') FROM unnest(ARRAY[
    '{"materialized": "incremental", "unique_key": "<<a|b>>"}',
    '{"materialized": "incremental", "incremental_predicates": ["<<a|b>>"]}',
    '{"materialized": "incremental", "incremental_strategy": "microbatch", "lookback": <<1|2>>}',
    '{"materialized": "incremental", "incremental_strategy": "mine", "own_setting": <<1|2>>}',
    '{"materialized": "incremental", "pre-hook": [{"sql": "{% IF %} <<a|b>> {% endif %}"}]}',
    '{"materialized": "<<table|incremental>>"}',
    '{"materialized": "<<incremental|table>>"}',
    '{"materialized": "incremental", "unlogged": <<true|false>>}',
    '{"materialized": "table", "unique_key": "<<a|b>>"}']) AS config;
SELECT pg_temp.unjudged(doc, edited(doc, 'snapshot.shop.s', '{config,check_cols}', '["b"]'))
FROM manifest(node('snapshot.shop.s', more => '{"config": {"strategy": "check", "check_cols": ["a"]}}')) AS doc;

-- The target makes the model incremental in production, and a view in CI.
SELECT label, pg_temp.impacted(prod, pr), pg_temp.unjudged(prod, pr)
FROM (VALUES
    ('the branch', '{% IF %} <<a|b>> {% endif %}', '{}'::jsonb),
    ('the strategy', '', '{"get_incremental_default_sql": "<<a|b>>"}'),
    ('its var', '', $${"get_incremental_default_sql": "{{ var('edited') }}"}$$),
    ('only outside', '<<a|b>> {% IF %} c {% endif %}', '{}'),
    ('nothing', '{% IF %} a {% endif %}', '{}')) AS cases (label, code, macros),
    concat($${{ config(materialized='incremental' if target.name == 'prod' else 'view') }}$$, code) AS template,
    pg_temp.project(template, :'incremental', macros, '\1') AS prod,
    pg_temp.project(template, '{"materialized": "view"}', macros, '\2') AS pr;

-- An ephemeral model that the branch reads.
SELECT code, pg_temp.unjudged(doc, edited(doc, 'model.shop.cutoff', '{raw_code}', '"2"'))
FROM unnest(ARRAY[$${% IF %} {{ ref('cutoff') }} {% endif %}$$, $${{ ref('cutoff') }} {% IF %} a {% endif %}$$]) AS code,
     manifest(pg_temp.model('1', '{"materialized": "ephemeral"}', name => 'cutoff'),
              pg_temp.model(pg_temp.side(code, ''), :'incremental', '{"depends_on": {"nodes": ["model.shop.cutoff"]}}')) AS doc;

-- Code that another target runs.
SELECT label, pg_temp.edit(code, config, macros::jsonb) FROM (VALUES
    ('a branch', $${% if target.name == 'prod' %} <<a|b>> {% endif %}$$, '{}', '{}'),
    ('its "else"', $${% if target.name == 'ci' %} a {% else %} <<a|b>> {% endif %}$$, '{}', '{}'),
    ('the node''s schema', $${% if not this.schema.startswith('ci') %} <<a|b>> {% endif %}$$, '{}', '{}'),
    ('a parent''s, in a variable', $${% set s = ref('a').schema %} {% if s == 'prod' %} <<a|b>> {% endif %}$$, '{}', '{}'),
    ('only the schema as a name', '{{ this.schema ~ <<1|2>> }}', '{}', '{}'),
    ('a default', $${{ env_var('N', <<1|2>>) }}$$, '{}', '{}'),
    ('an argument of config()', $${{ config(unlogged=target.name == <<'a'|'b'>>) }}$$, '{}', '{}'),
    ('a hook', '', $${"post-hook": [{"sql": "{% if target.name == 'prod' %} <<a|b>> {% endif %}"}]}$$, '{}'),
    ('a macro', '{{ f() }}', '{}', $${"f": "{% if target.name == 'prod' %} {{ g() }} {% endif %}", "g": "<<a|b>>"}$$),
    ('a naming macro', '', '{}', $${"generate_schema_name": "{% if target.name == 'prod' %} <<a|b>> {% endif %}"}$$),
    ('only outside', $$select <<a|b>> {% if target.name == 'ci' %} limit 10 {% endif %}$$, '{}', '{}'),
    ('only another argument', $${{ config(unlogged=target.name == 'ci', tags=<<'a'|'b'>>) }}$$, '{}', '{}'),
    ('only the adapter', $${% if target.type == 'postgres' %} <<a|b>> {% endif %}$$, '{}', '{}'),
    ('only another ref', $${{ ref(<<'a'|'b'>>) }}$$, '{}', '{"ref": "{{ target.name }}"}')) AS cases (label, code, config, macros);
SELECT key, pg_temp.unjudged(doc, edited(doc, 'model.shop.m', ARRAY['unrendered_config', key], '"{{ 2 if target.name else 0 }}"'))
FROM unnest('{lookback,grants}'::text[]) AS key,
     manifest(pg_temp.model('', more => jsonb_build_object('unrendered_config', jsonb_build_object(key, '{{ 1 if target.name else 0 }}')))) AS doc;

-- The project's own hooks.
CREATE FUNCTION pg_temp.hooked(code text, macro text DEFAULT '', var text DEFAULT '', more jsonb DEFAULT '{}') RETURNS jsonb LANGUAGE sql AS $$
    SELECT pg_temp.with_vars(jsonb_set(manifest(pg_temp.macro('f', macro)), '{nodes}', CASE WHEN code IS NULL THEN '{}' ELSE jsonb_build_object(
        'operation.shop.end-0', node('operation.shop.end-0', more => jsonb_build_object('raw_code', code) || more)) END), jsonb_build_object('v', var))
$$;
SELECT label, pg_temp.unjudged(prod, pr) FROM (VALUES
    ('added', pg_temp.hooked(NULL), pg_temp.hooked('a')),
    ('removed', pg_temp.hooked('a'), pg_temp.hooked(NULL)),
    ('edited', pg_temp.hooked('a'), pg_temp.hooked('b')),
    ('its macro', pg_temp.hooked('{{ f() }}', 'a'), pg_temp.hooked('{{ f() }}', 'b')),
    ('its var', pg_temp.hooked($${{ var('v') }}$$, var => 'a'), pg_temp.hooked($${{ var('v') }}$$, var => 'b')),
    ('its var, without digests', pg_temp.hooked($${{ var('v') }}$$) #- '{metadata,env}', pg_temp.hooked($${{ var('v') }}$$)),
    ('only another macro and var', pg_temp.hooked('a', 'a', 'a'), pg_temp.hooked('a', 'b', 'b')),
    ('only the configs of models', pg_temp.hooked('a'), pg_temp.hooked('a', more => '{"unrendered_config": {"materialized": "table"}}')))
    AS cases (label, prod, pr);

-- Jinja that dbt would refuse does no harm.
SELECT setseed(0.5);
SELECT count(pg_temp.edit(code, macros => jsonb_build_object('f', code)))
FROM (SELECT string_agg((ARRAY['{% IF %}', '{% else %}', '{% endif %}', '{% set a', '{{', '}}', '{%', '%}', '{#', '(', ')', '[', ',', '=', '.', '''', '\',
                               'config(', 'var', 'target', 'f(', 'a', 'macro', '{% raw %}', ' as (', '--', '<<a|b>>'])[1 + floor(random() * 27)], ' ')
      FROM generate_series(1, 4000) AS n GROUP BY n % 200) AS random_code (code);
