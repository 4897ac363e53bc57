-- The blunt rule for manifests that were not rendered as production, and what it takes for layout.  "-" is no finding.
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

-- An edit to code that can ask for an earlier run waits, wherever the branch lies.
SELECT code, pg_temp.edit(code) FROM unnest(ARRAY[
    '{% IF %} where <<a|b>> {% endif %}',
    'select <<a|b>> {% IF %} where c {% endif %}',
    'select 1 <<|{% IF %} where a {% endif %}>>',
    'select 1 <<{% IF %} where a {% endif %}|>>',
    '{% if load_relation(this) %} <<a|b>> {% endif %}',
    '{% if not flags.FULL_REFRESH %} <<a|b>> {% endif %}',
    $${{ var('edited') }} {% IF %} a {% endif %}$$]) AS code;

-- These only look like layout, so they wait too.
SELECT code, pg_temp.edit(code || ' {% IF %} z {% endif %}') FROM unnest(ARRAY[
    $$a = 'x <<| >>y'$$, $$a = '<<x|X>>'$$, '"<<a|A>>"', $$e'\' <<| >>'$$, '$a$ <<| >> $a$',
    E'a -- old<<\n| >> and b', E'a -- old\r<<b|c>> \n', '<<|-->> {{ a }}', '/* /* */ <<a|b>> */',
    '{{ a }}<<| >>_id', 'a !<<| >>= b', 'a {%<<|->> if b %}c{% endif %}', E'a -- b\n{{<<|->> c }}',
    E'{% if a %} -- {% endif %} where <<b|c>>\n', '{% set x %} <<a|A>> {% endset %}', $${{ 'a<<| >>' }}$$]) AS code;

-- Comments and layout do not.
SELECT code, pg_temp.edit(code) FROM unnest(ARRAY[
    E'{% IF %} <<|\n  >>where a /* <<old|new>> */ {# <<old|new>> #} -- <<old|new>>\n {% endif %}',
    E'<<|-- One row for each order.\n>><<select|SELECT>> a<<,| , >>f(<<| >>b) {% IF %} z {% endif %}',
    $${{<<| >>config(a=<<'b'|"b">>) }} a<<+| + >>1 {% IF %} z {% endif %}$$,
    E'-- depends_on: {{ ref("a") }} <<|as well>>\n {% IF %} z {% endif %}',
    '{% if load_relation(other) %} <<a|b>> {% endif %}']) AS code;

SELECT label, pg_temp.edit(code, macros => macros::jsonb) FROM (VALUES
    ('a macro in the branch', '{% IF %} {{ f() }} {% endif %}', '{"f": "{{ g() }}", "g": "<<a|b>>"}'),
    ('a branch in a macro', '{{ f() }}', '{"f": "{{ g() }}", "g": "{% IF %} <<a|b>> {% endif %}"}'),
    ('a branch taken out of a macro', '{{ f() }}', '{"f": "<<{% IF %} a {% endif %}|>>"}'),
    ('the strategy', '', '{"get_incremental_default_sql": "<<a|b>>"}'),
    ('the case in a macro', '{% IF %} {{ f() }} {% endif %}', '{"f": "<<a|A>>"}'),
    ('layout in a macro that is quoted', $${% IF %} '{{ f() }}' {% endif %}$$, '{"f": "{{ g() }}", "g": "a <<| >>b"}'),
    ('only a comment in a macro', '{% IF %} {{ f() }} {% endif %}', '{"f": "a /* <<a|b>> */ {# <<a|b>> #}"}'),
    ('only a comment in the strategy', '', '{"get_incremental_default_sql": "a {# <<a|b>> #}"}'),
    ('only a macro that it does not reach', '{% IF %} a {% endif %}', '{"f": "<<a|b>>"}')) AS cases (label, code, macros);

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
    ('nothing', '{% IF %} a {% endif %}', '{}')) AS cases (label, code, macros),
    concat($${{ config(materialized='incremental' if target.name == 'prod' else 'view') }}$$, code) AS template,
    pg_temp.project(template, :'incremental', macros, '\1') AS prod,
    pg_temp.project(template, '{"materialized": "view"}', macros, '\2') AS pr;

-- An ephemeral model is part of its reader's code.
SELECT pg_temp.unjudged(doc, edited(doc, 'model.shop.cutoff', '{raw_code}', '"2"'))
FROM manifest(pg_temp.model('1', '{"materialized": "ephemeral"}', name => 'cutoff'),
              pg_temp.model(pg_temp.side($${% IF %} {{ ref('cutoff') }} {% endif %}$$, ''), :'incremental',
                            '{"depends_on": {"nodes": ["model.shop.cutoff"]}}')) AS doc;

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
    ('the user', $${% if target['user'] == 'a' %} <<a|b>> {% endif %}$$, '{}', '{}'),
    ('the day', '{% if run_started_at.weekday() == 6 %} <<a|b>> {% endif %}', '{}', '{}'),
    ('the day from a macro', '{% if today() == 6 %} <<a|b>> {% endif %}', '{}', '{"today": "{{ return(run_started_at) }}"}'),
    ('the command and the target', $${% if flags.WHICH == 'run' and target.name %} <<a|b>> {% endif %}$$, '{}', '{}'),
    ('the same in an edited macro', '{{ f() }}', '{}', '{"f": "{% if flags.WHICH and target.name %} <<a|b>> {% endif %}"}'),
    ('only the command, which a build shows', $${% if flags.WHICH == 'build' %} <<a|b>> {% endif %}$$, '{}', '{}'),
    ('only the time as a value', '{{ run_started_at }} <<a|b>>', '{}', '{}'),
    ('only the SQL beside a hook', '<<a|b>>', $${"post-hook": [{"sql": "grant {{ target.user }}"}]}$$, '{}'),
    ('only the adapter', $${% if target.type == 'postgres' %} <<a|b>> {% endif %}$$, '{}', '{}'),
    ('only what other warehouses have', '{% if target.http_path %} <<a|b>> {% endif %}', '{}', '{}'),
    ('an override of ref', $${{ ref(<<'a'|'b'>>) }}$$, '{}', '{"ref": "{{ target.name }}"}')) AS cases (label, code, config, macros);
SELECT 'on such a warehouse' AS label,
       pg_temp.unjudged(jsonb_set(pg_temp.project(code, '{}', '{}', '\1'), path, adapter), jsonb_set(pg_temp.project(code, '{}', '{}', '\2'), path, adapter))
FROM (VALUES ('{% if target.http_path %} <<a|b>> {% endif %}', '{metadata,adapter_type}'::text[], '"databricks"'::jsonb)) AS cases (code, path, adapter);
SELECT key, pg_temp.unjudged(doc, edited(doc, 'model.shop.m', ARRAY['unrendered_config', key], '"{{ 2 if target.name else 0 }}"'))
FROM unnest('{lookback,grants}'::text[]) AS key,
     manifest(pg_temp.model('', more => jsonb_build_object('unrendered_config', jsonb_build_object(key, '{{ 1 if target.name else 0 }}')))) AS doc;

-- The value of a var may ask for the target.  If it was not recorded, any var that chooses a branch may.
SELECT label, pg_temp.unjudged(jsonb_set(prod, '{metadata,env}', env::jsonb), jsonb_set(pr, '{metadata,env}', env::jsonb))
FROM (VALUES ('follows the target', '{"dbt_state.vars": "recorded", "dbt_state.var_jinja.env": "{{ target.name }}"}'),
             ('through another', $${"dbt_state.vars": "recorded", "dbt_state.var_jinja.env": "{{ var('b') }}",
                                    "dbt_state.var_jinja.b": "{{ env_var('B') }}"}$$),
             ('not recorded', '{}'),
             ('only a plain value', '{"dbt_state.vars": "recorded"}')) AS cases (label, env),
     CAST($${% if var('env') == 'prod' %} <<a|b>> {% endif %}$$ AS text) AS code,
     pg_temp.project(code, '{}', '{}', '\1') AS prod, pg_temp.project(code, '{}', '{}', '\2') AS pr;

-- Each condition names the line, the macro or the var that asks for it.
SELECT condition, detail FROM dbt_state_conditions(jsonb_set(manifest(
    pg_temp.model(E'{{ f() }} {{ var("env") }}\n{{ run_started_at }}\n{% if is_incremental() %}{{ env_var("N") }}{% endif %}'),
    pg_temp.macro('f', '{{ adapter.get_columns_in_relation(x) }}')), '{metadata,env}', '{"dbt_state.var_jinja.env": "{{ target.name }}"}'));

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
    ('only a comment in its macro', pg_temp.hooked('{{ f() }}', 'a'), pg_temp.hooked('{{ f() }}', 'a{# b #}')),
    ('only another macro and var', pg_temp.hooked('a', 'a', 'a'), pg_temp.hooked('a', 'b', 'b')),
    ('only the configs of models', pg_temp.hooked('a'), pg_temp.hooked('a', more => '{"unrendered_config": {"materialized": "table"}}')))
    AS cases (label, prod, pr);

-- Jinja that dbt would refuse does no harm.
SELECT setseed(0.5);
SELECT count(pg_temp.edit(code, macros => jsonb_build_object('f', code)))
FROM (SELECT string_agg((ARRAY['{% IF %}', '{% else %}', '{% endif %}', '{% set a', '{{', '}}', '{%', '%}', '{#', '(', ')', '[', ',', '=', '.', '''', '\',
                               'config(', 'var', 'target', 'f(', 'a', 'macro', '{% raw %}', ' as (', '--', '<<a|b>>'])[1 + floor(random() * 27)], ' ')
      FROM generate_series(1, 4000) AS n GROUP BY n % 200) AS random_code (code);
