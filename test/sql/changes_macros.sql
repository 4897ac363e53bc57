-- The macros that a node can run, although its manifest does not list them.  "-" is no node.
\set ECHO none
\i test/hand_made.psql
\set ECHO all

-- One macro is edited.  Each of these models can run it.
CREATE FUNCTION pg_temp.after_edit(macro text, model jsonb, VARIADIC others jsonb[] DEFAULT '{}') RETURNS text LANGUAGE sql AS $$
    SELECT pg_temp.impacted(manifest(VARIADIC others || model || pg_temp.macro(macro, '1')),
                            manifest(VARIADIC others || model || pg_temp.macro(macro, '2')))
$$;
SELECT macro, code, pg_temp.after_edit(macro, pg_temp.model(code)) FROM (VALUES
    ('rate', '{% if is_incremental() %} {{ rate() }} {% endif %}'),
    ('rate', '{{ apply(rate) }}'),
    ('rate', '{%- set f = shop.rate -%}'),
    ('rate', '{{ render("{{ rate(\"a\") }}") }}'),
    ('rate', $${{ context['rate']() }}$$),
    ('rate', '{{ context.rate() }}'),
    ('rate', '{{ context.get(name)() }}'),
    ('rate_eur', $${{ context['rate_' ~ currency]() }}$$),
    ('rate', '{% raw %} {{ {% endraw %} {{ rate() }}'),
    ('rate', $${{ {'a': {'b': 1}} }} it's {{ rate() }}$$),
    ('utils.star', '{{ utils.star() }}'),
    ('utils.star', '{{ utils[name]() }}'),
    ('utils.default__star', $${{ adapter.dispatch('star', 'utils')() }}$$),
    ('postgres__star', $${{ adapter.dispatch(macro_name='star')() }}$$),
    ('postgres__star', '{{ adapter.dispatch(name)() }}'),
    ('get_columns_in_relation', '{{ adapter.get_columns_in_relation(this) }}'),
    ('ref', $${{ ref('a') }}$$),
    ('source', $${{ source('a', 'b') }}$$)) AS cases (macro, code);

-- None of these can.
SELECT macro, code, pg_temp.after_edit(macro, pg_temp.model(code)) FROM (VALUES
    ('rate', 'select rate() {# {{ rate() }} #}'),
    ('rate', '{% raw %} {{ rate() }} {% endraw %}'),
    ('rate', $${{ f('rate', rate=1) | rate }} {{ row.rate }} {{ rates() }}$$),
    ('rate', '{{ utils.rate() }} {{ dbt.rate() }}'),
    ('utils.star', '{{ star() }} {{ utils.other() }}'),
    ('tax', $${{ context['rate_' ~ currency]() }} {{ 'tax' in context }}$$),
    ('tax', '{% for context in stack %}{{ context.name }}{% endfor %}'),
    ('snowflake__star', $${{ adapter.dispatch('star')() }}$$),
    ('ref', $${{ builtins.ref('a') }}$$),
    ('dbt.dateadd', '{{ dateadd() }}')) AS cases (macro, code);

-- Through other macros.
SELECT label, pg_temp.after_edit(macro, pg_temp.model('{{ first() }}'), VARIADIC others) FROM (VALUES
    ('a cycle', 'rate', ARRAY[pg_temp.macro('first', '{{ second() }}'), pg_temp.macro('second', '{{ first() }} {{ f(rate) }}')]),
    ('a default', 'rate', ARRAY[pg_temp.macro('first', '{{ rate() }}', 'rate=rate')]),
    ('a parameter of that name', 'rate', ARRAY[pg_temp.macro('first', '{{ rate }}', 'a, rate=1')]),
    ('a variable of dbt''s own', 'rate', ARRAY[pg_temp.macro('dbt.first', '{{ rate }}')]),
    ('an override of dbt''s own', 'rate', ARRAY[pg_temp.macro('dbt.first', '{{ rate() }}')]),
    ('a default that the adapter''s hides', 'default__x',
     ARRAY[pg_temp.macro('first', $${{ adapter.dispatch('x')() }}$$), pg_temp.macro('postgres__x', '')])) AS cases (label, macro, others);

-- Through a config, or by a name that dbt makes up.
SELECT macro, pg_temp.after_edit(macro, node(type || '.shop.m', more => jsonb_build_object('config', config, 'language', 'sql',
                                                  'checksum', '{"name": "sha256"}'::jsonb)))
FROM (VALUES
    ('purge', 'seed', '{"post-hook": [{"sql": "{{ purge() }}"}]}'::jsonb),
    ('get_incremental_mine_sql', 'model', '{"materialized": "incremental", "incremental_strategy": "mine"}'),
    ('get_incremental_delete_insert_sql', 'model', '{"materialized": "incremental", "incremental_strategy": "delete+insert"}'),
    ('get_incremental_default_sql', 'model', '{"materialized": "incremental"}'),
    ('get_incremental_default_sql', 'model', '{"materialized": "table"}'),
    ('utils.snapshot_mine_strategy', 'snapshot', '{"strategy": "utils.mine"}'),
    ('scalar_function_sql', 'function', '{}'),
    ('create_schema', 'model', '{}'),
    ('create_schema', 'model', '{"materialized": "ephemeral"}')) AS cases (macro, type, config);
SELECT pg_temp.after_edit('rate', node('test.shop.t', more => '{"test_metadata": {"kwargs": {"values": ["{{ rate() }}"]}}}'));

-- A macro counts when it comes or goes, and dbt_state_changes names it.
SELECT manifest(pg_temp.model($${{ ref('a') }}$$)) AS plain, manifest(pg_temp.model($${{ ref('a') }}$$), pg_temp.macro('ref', '')) AS overridden \gset
SELECT unique_id, change, reason, field, dbt_detects FROM dbt_state_changes(:'plain', :'overridden')
UNION ALL SELECT unique_id, change, reason, field, dbt_detects FROM dbt_state_changes(:'overridden', :'plain');
SELECT pg_temp.impacted(:'plain', :'overridden', 'state:modified');

-- A macro that dbt lists has dbt's reason alone.
SELECT pg_temp.after_edit('rate', pg_temp.model('{{ rate() }}', more => '{"depends_on": {"macros": ["macro.shop.rate"]}}'));

-- Another order of dispatch edits no macro.
CREATE FUNCTION pg_temp.dispatching_to(callee text) RETURNS jsonb LANGUAGE sql AS $$
    SELECT manifest(pg_temp.model('{{ utils.star() }}'), pg_temp.macro('default__star', '1'), pg_temp.macro('utils.default__star', '2'),
                    pg_temp.macro('utils.star', '') || jsonb_build_object('depends_on', jsonb_build_object('macros', ARRAY[callee])))
$$;
SELECT pg_temp.impacted(pg_temp.dispatching_to('macro.utils.default__star'), pg_temp.dispatching_to('macro.shop.default__star'));

-- dbt 2 does not show that, but the command's digest does.  It matters only where two packages implement a name.
CREATE FUNCTION pg_temp.with_order(digest text) RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_set(pg_temp.from_dbt('2.0.0', manifest(
        pg_temp.model('{{ utils.star() }}', name => 'contested'), pg_temp.model('{{ utils.pivot() }}', name => 'alone'),
        pg_temp.macro('utils.star', '{{ adapter.dispatch("star", "utils")() }}'),
        pg_temp.macro('utils.default__star', '1'), pg_temp.macro('postgres__star', '2'),
        pg_temp.macro('utils.pivot', '{{ adapter.dispatch("pivot", "utils")() }}'),
        pg_temp.macro('utils.default__pivot', '1'), pg_temp.macro('utils.postgres__pivot', '2'))),
        '{metadata,env}', jsonb_build_object('dbt_state.flags', digest))
$$;
SELECT digest, pg_temp.impacted(pg_temp.with_order('a'), pg_temp.with_order(digest)) FROM unnest('{a,b}'::text[]) AS digest;

-- dbt 2 does not list a hook's macros, and dbt 1 does.
SELECT pg_temp.impacted(pg_temp.from_dbt('2.0.0', manifest(model, pg_temp.macro('purge', '1'))),
                        pg_temp.from_dbt('2.0.0', manifest(model, pg_temp.macro('purge', '2'))), 'state:modified')
FROM pg_temp.model('', '{"pre-hook": [{"sql": "{{ purge() }}"}]}') AS model;

-- A test whose macro is gone.
SELECT failure(format('SELECT pg_temp.impacted(%L, %L)', :'plain', manifest(node('test.shop.t', more => '{"depends_on": {"macros": ["None"]}}'))));

-- On random graphs with cycles, each model is given just the edited macros that it reaches.
SELECT setseed(0.5);
CREATE TEMP TABLE calls AS
SELECT caller, greatest(0, caller - 25 + floor(random() * 28))::int AS callee FROM generate_series(0, 299) AS caller, generate_series(1, 2);
CREATE FUNCTION pg_temp.graph(is_edited bool) RETURNS jsonb LANGUAGE sql AS $$
    SELECT manifest(VARIADIC array_agg(macro) || array_agg(model))
    FROM (SELECT node('macro.shop.m' || caller, more => jsonb_build_object(
                     'macro_sql', (is_edited AND caller % 5 = 0)::text,
                     'depends_on', jsonb_build_object('macros', array_agg('macro.shop.m' || callee)))),
                 node('model.shop.m' || caller, more => jsonb_build_object(
                     'depends_on', jsonb_build_object('macros', ARRAY['macro.shop.m' || caller])))
          FROM calls GROUP BY caller) AS nodes (macro, model)
$$;
WITH RECURSIVE reached (model, macro) AS (
    SELECT DISTINCT caller, caller FROM calls
    UNION SELECT model, callee FROM reached JOIN calls ON caller = macro)
SELECT count(*) > 3000 AS has_many_rows, count(*) FILTER (WHERE wanted IS NULL OR found IS NULL) AS disagreements
FROM (SELECT 'model.shop.m' || model, 'macro.shop.m' || macro FROM reached WHERE macro % 5 = 0 AND macro < 300) AS wanted (unique_id, field)
FULL JOIN (SELECT unique_id, field FROM dbt_state_changes(pg_temp.graph(false), pg_temp.graph(true)) WHERE resource_type = 'model') AS found
    USING (unique_id, field);
