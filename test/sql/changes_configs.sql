-- Configs as they came out, sources, functions, large seeds and vars.  "-" is no node.
\set ECHO none
\i test/hand_made.psql
\set ECHO all

-- Prod builds in "analytics", and the pull request in "ci-7".
CREATE FUNCTION pg_temp.on_targets(code text, written jsonb, prod jsonb, pr jsonb, more jsonb DEFAULT '{}', dbt text DEFAULT '1.12.8',
                                   selector text DEFAULT 'state:impacted') RETURNS text LANGUAGE sql AS $$
    SELECT pg_temp.impacted(
        pg_temp.from_dbt(dbt, manifest(pg_temp.model(code, prod, more || jsonb_build_object('unrendered_config', written, 'schema', 'analytics', 'relation_name', '"analytics".m')))),
        pg_temp.from_dbt(dbt, manifest(pg_temp.model(code, pr, more || jsonb_build_object('unrendered_config', written, 'schema', 'ci-7', 'relation_name', '"ci-7".m')))),
        selector)
$$;
SELECT label, pg_temp.on_targets(code, written::jsonb, prod::jsonb, pr::jsonb) FROM (VALUES
    ('a hook beneath a folder''s', '', '{"post-hook": "b"}',
     '{"post-hook": [{"sql": "a"}, {"sql": "b"}]}', '{"post-hook": [{"sql": "A"}, {"sql": "b"}]}'),
    ('... that was added', '', '{"post-hook": "{{ target.name }}"}',
     '{"post-hook": [{"sql": "{{ target.name }}"}]}', '{"post-hook": [{"sql": "a"}, {"sql": "{{ target.name }}"}]}'),
    ('... beneath one by target', '{{ config(post_hook=[target.name]) }}', '{}',
     '{"post-hook": [{"sql": "a"}, {"sql": "prod"}]}', '{"post-hook": [{"sql": "A"}, {"sql": "ci"}]}'),
    ('a column type beneath', '', '{"column_types": {"b": "{{ target.name }}"}}',
     '{"column_types": {"a": "int", "b": "x"}}', '{"column_types": {"a": "text", "b": "y"}}'),
    ('a grant beneath', '', '{"grants": {"+select": ["b"]}}', '{"grants": {"select": ["a", "b"]}}', '{"grants": {"select": ["b"]}}'),
    ('a var in a config', '', $${"materialized": "{{ var('kind') }}"}$$, '{"materialized": "view"}', '{"materialized": "table"}'),
    ('a hook by target, which may hide one', '{{ config(post_hook=[target.name]) }}', '{}',
     '{"post-hook": [{"sql": "a"}, {"sql": "prod"}]}', '{"post-hook": [{"sql": "a"}, {"sql": "ci"}]}'),
    ('only its own name in a hook', '', '{}',
     '{"post-hook": [{"sql": "analyze \"analytics\".m"}]}', '{"post-hook": [{"sql": "analyze \"ci-7\".m"}]}'),
    ('a grant that adds by target, which may hide one', '', '{"grants": {"+select": "{{ target.user }}"}}',
     '{"grants": {"select": ["a", "b"]}}', '{"grants": {"select": ["a", "c"]}}'),
    ('only a grant by env_var', '', $${"grants": {"select": "{{ env_var('ROLE') }}"}}$$, '{"grants": {"select": ["a"]}}', '{"grants": {"select": ["b"]}}'),
    ('only a branch by target', $${% if target.name == 'prod' %}{{ config(unlogged=true) }}{% endif %}$$, '{}', '{"unlogged": true}', '{}'),
    ('only tags', '', '{}', '{"tags": ["a"]}', '{"tags": ["b"]}')) AS cases (label, code, written, prod, pr);

-- dbt 2 only renders what a version sets.
SELECT written, pr, selector, pg_temp.on_targets('', jsonb_build_object('materialized', written), '{"materialized": "table"}', pr::jsonb,
                                                 '{"version": 2}', '2.0.0', selector)
FROM (VALUES ('table', '{"materialized": "view"}'),
             ('table', '{"materialized": "table", "alias": "a"}'),
             ($${{ 'table' if target.name == 'prod' else 'view' }}$$, '{"materialized": "incremental"}')) AS cases (written, pr),
     unnest('{state:modified,state:impacted}'::text[]) AS selector;

-- A source is read by an ephemeral model, which is read by a table, which is read by another.
CREATE FUNCTION pg_temp.with_source(more jsonb) RETURNS jsonb LANGUAGE sql AS $$
    SELECT manifest(node('source.shop.t', more => '{"schema": "raw", "unrendered_schema": "raw", "identifier": "Orders"}' || more),
                    node('model.shop.inner', '{source.shop.t}', '{"config": {"materialized": "ephemeral"}}'),
                    node('model.shop.reader', '{model.shop.inner}'), node('model.shop.beyond', '{model.shop.reader}'))
$$;
SELECT label, pg_temp.impacted(pg_temp.with_source(prod::jsonb), pg_temp.with_source(prod::jsonb || pr::jsonb)),
       pg_temp.unjudged(pg_temp.with_source(prod::jsonb), pg_temp.with_source(prod::jsonb || pr::jsonb))
FROM (VALUES
    ('identifier', '{}', '{"identifier": "sales"}'),
    ('quoting', '{}', '{"quoting": {"identifier": false}}'),
    ('schema by var', $${"unrendered_schema": "{{ var('raw') }}"}$$, '{"schema": "landing"}'),
    ('prod''s schema alone', $${"unrendered_schema": "{{ 'a' if target.name == 'prod' else 'raw' }}"}$$,
     $${"unrendered_schema": "{{ 'b' if target.name == 'prod' else 'raw' }}"}$$),
    ('only by target', '{"unrendered_schema": "raw_{{ target.name }}"}', '{"schema": "raw_ci"}'),
    ('only freshness', '{}', '{"loaded_at_field": "at"}')) AS cases (label, prod, pr);

-- A function passes its change on through other functions.
SELECT pg_temp.impacted(doc, edited(doc, 'function.shop.f', '{raw_code}', '"2"'))
FROM manifest(node('function.shop.f'), node('function.shop.g', '{function.shop.f}'), node('model.shop.reader', '{function.shop.g}'),
              node('model.shop.beyond', '{model.shop.reader}')) AS doc;

-- A microbatch model reads its parent by the parent's event_time.
SELECT pg_temp.impacted(doc, edited(doc, 'model.shop.parent', '{config,event_time}', NULL))
FROM manifest(pg_temp.model('', '{"event_time": "at"}', name => 'parent'), node('model.shop.plain', '{model.shop.parent}'),
              node('model.shop.batched', '{model.shop.parent}',
                   '{"config": {"materialized": "incremental", "incremental_strategy": "microbatch"}}')) AS doc;

-- Each of a column's own keys is listed.
SELECT field FROM dbt_state_changes(
    manifest(pg_temp.model('', more => '{"columns": {"id": {"policy_tags": ["open"], "config": {"mask": "a"}}}}')),
    manifest(pg_temp.model('', more => '{"columns": {"id": {"policy_tags": ["secret"], "config": {"mask": "b"}, "entity": null}}}')));

-- A description counts for a model that reads its own properties.
SELECT code, pg_temp.impacted(doc, edited(doc, 'model.shop.m', '{description}', '"new"'))
FROM unnest(ARRAY['{{ model.description }} {{ target.name }}', '{{ model.name }}']) AS code, manifest(pg_temp.model(code)) AS doc;

-- A large seed goes by its digest, if both sides have one.
CREATE FUNCTION pg_temp.large_seed(digest jsonb) RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_set(manifest(node('seed.shop.big', more => '{"checksum": {"name": "path", "checksum": "big.csv"}}')), '{metadata,env}',
                     jsonb_strip_nulls(jsonb_build_object('dbt_state.seed.seed.shop.big', digest)))
$$;
SELECT prod, pr, pg_temp.impacted(pg_temp.large_seed(prod), pg_temp.large_seed(pr))
FROM (VALUES ('"a"'::jsonb, '"a"'::jsonb), ('"a"', '"b"'), ('"a"', NULL), (NULL, '"a"'), ('""', '""')) AS cases (prod, pr);
SELECT failure($$SELECT pg_temp.impacted(pg_temp.large_seed('1'), pg_temp.large_seed('1'))$$);
RESET client_min_messages;
SELECT pg_temp.impacted(pg_temp.large_seed('"a"'), pg_temp.large_seed(pr), 'state:modified') FROM unnest(ARRAY['"a"', '"b"']::jsonb[]) AS pr;
SET client_min_messages = error;

-- With digests: rate_eur changes, "added" is new, and "same" stays.
CREATE FUNCTION pg_temp.after_vars(VARIADIC nodes jsonb[]) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(name || ' ' || field, ', '), '-') || ' / ' || pg_temp.impacted(prod, pr)
    FROM pg_temp.with_vars(manifest(VARIADIC nodes), '{"rate_eur": 1, "same": 1}') AS prod
    CROSS JOIN pg_temp.with_vars(manifest(VARIADIC nodes), '{"rate_eur": 2, "same": 1, "added": 1}') AS pr
    LEFT JOIN dbt_state_changes(prod, pr) ON true, split_part(unique_id, '.', 3) AS name
    GROUP BY prod, pr
$$;
SELECT code, pg_temp.after_vars(pg_temp.model(code), pg_temp.macro('rate', '{{ var("rate_eur") }}')) FROM unnest(ARRAY[
    $${{ var('rate_eur') }}$$, $${{ var('added', 0) }}$$, $${{ var.has_var('added') }}$$, '{{ rate() }}',
    $${{ var('rate_' ~ row.currency) }}$$, $${{ var('x' ~ y if z else w) }}$$, '{{ var(name) }}', '{{ apply(var) }}',
    $${{ var('same') }}$$, $${{ var('same', 'rate_eur') }}$$, $${{ var('tax_' ~ currency) }}$$, $$var('rate_eur') {{ row.var }}$$]) AS code;
SELECT label, pg_temp.after_vars(VARIADIC nodes) FROM (VALUES
    ('hook', ARRAY[pg_temp.model('', $${"pre-hook": [{"sql": "{{ var('added') }}"}]}$$)]),
    ('config', ARRAY[pg_temp.model('', more => $${"unrendered_config": {"lookback": "{{ var('added') }}"}}$$)]),
    ('test', ARRAY[node('test.shop.t', more => $${"test_metadata": {"kwargs": {"values": ["var('added')"]}}}$$)]),
    ('materialization', ARRAY[pg_temp.model(''), pg_temp.macro('materialization_view_default', $${{ var('added') }}$$)]),
    ('naming macro', ARRAY[pg_temp.model(''), pg_temp.macro('generate_schema_name', $${{ var('added') }}$$)])) AS cases (label, nodes);

-- Without digests, the compiled SQL decides.  Where it cannot, the review asks.
CREATE FUNCTION pg_temp.compiled(code text, config jsonb, schema text, sql text) RETURNS jsonb LANGUAGE sql AS $$
    SELECT manifest(pg_temp.model(code, config, jsonb_build_object('schema', schema, 'relation_name', format('"%s".t', schema), 'compiled_code', sql)))
$$;
SELECT label, pg_temp.impacted(prod, pr), pg_temp.unjudged(prod, pr),
       pg_temp.impacted(pg_temp.with_vars(prod, '{}'), pg_temp.with_vars(pr, '{}')) AS with_equal_digests
FROM (VALUES
    ('another value', $${{ var('n') }}$$, '{}'::jsonb, 'select 10', 'select 100'),
    ('only its own name', $${{ var('n') }}$$, '{}', 'select 10 from "analytics".t', 'select 10 from "ci".t'),
    ('a longer name', $${{ var('n') }}$$, '{}', 'select analytics_id', 'select ci_id'),
    ('not compiled', $${{ var('n') }}$$, '{}', 'select 10', NULL),
    ('by target too', $${{ var('n') }} {{ target.name }}$$, '{}', '10 prod', '10 dev'),
    ('in a hook', 'select', $${"post-hook": [{"sql": "{{ var('n') }}"}]}$$, 'select', 'select'),
    ('on later runs', $${% if is_incremental() %}{{ var('n') }}{% endif %}$$, '{"materialized": "incremental"}', ' ', ' '),
    ('no var', '{{ run_started_at }}', '{}', '1', '2'),
    ('the graph', '{{ graph.nodes | length }}', '{}', '1', '2'),
    ('a dispatch', $${{ adapter.dispatch('f')() }}$$, '{}', '1', '2'),
    ('a dispatch and the warehouse', $${{ run_query(adapter.dispatch('f')()) }}$$, '{}', '1', '2')) AS cases (label, code, config, prod_sql, pr_sql),
    pg_temp.compiled(code, config, 'analytics', prod_sql) AS prod, pg_temp.compiled(code, config, 'ci', pr_sql) AS pr;

-- A config that is written with both a var and the target may have changed for either.
SELECT pg_temp.impacted(prod, pr), pg_temp.unjudged(prod, pr)
FROM CAST($${"unrendered_config": {"lookback": "{{ var('n') if target.name == 'prod' else 1 }}"}}$$ AS jsonb) AS written,
     manifest(pg_temp.model('', '{"lookback": 3}', written)) AS prod, manifest(pg_temp.model('', '{"lookback": 1}', written)) AS pr;
