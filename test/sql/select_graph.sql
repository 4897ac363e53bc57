-- Graph and set operators, and how each row says what brought it in.
\pset format unaligned
\pset fieldsep '  ->  '
\pset tuples_only

--   a -> b -> c -> d      x -> c      a -> d      y -> x
CREATE TEMP VIEW graph AS SELECT manifest(
    node('model.p.a'), node('model.p.b', '{model.p.a}'), node('model.p.c', '{model.p.b,model.p.x}'),
    node('model.p.d', '{model.p.c,model.p.a}'), node('model.p.x', '{model.p.y}'), node('model.p.y'),
    node('test.p.b_alone', '{model.p.b}'), node('test.p.b_and_a', '{model.p.b,model.p.a}'),
    node('test.p.b_and_x', '{model.p.b,model.p.x}')) AS doc;

CREATE FUNCTION pg_temp.shown(selector text, exclude text, types text[], mode text) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(name || coalesce('(' || selected_as || ' of ' || split_part(via, '.', 3) || ', ' || depth || ')', ''), ' ')
    FROM graph, dbt_state_select(NULL, doc, selector, exclude, types, mode)
$$;

SELECT selector, pg_temp.shown(selector, NULL, '{model}', 'eager') FROM unnest(ARRAY[
    'b', 'b+', 'b+1', 'b+0', 'a+', '+c', '1+c', '0+c', '1+c+1', '@b', 'b+99999999999999999999',
    'b+ x+', 'x+ b+', 'y+ c', 'a+,x+', 'y+,resource_type:model', 'b,x'
]) AS selector;
SELECT pg_temp.shown('a+', 'c+', '{model}', 'eager'), pg_temp.shown(NULL, '+c', '{model}', 'eager');

-- Indirect selection: alone, across a union, across an intersection, and in exclude.
SELECT mode, selector, exclude, pg_temp.shown(selector, exclude, '{test}', mode)
FROM (VALUES ('b', NULL), ('b x', NULL), ('y+1', NULL), ('b,x', NULL), ('b x', 'x')) AS cases (selector, exclude),
     LATERAL (SELECT mode FROM unnest('{eager,cautious,buildable,empty}'::text[]) AS mode OFFSET 0) AS modes;

-- Resource types filter the result, and not the walk.
SELECT types, (SELECT string_agg(name, ' ') FROM dbt_state_select(NULL, doc('pr'), 'customer_value+', NULL, types))
FROM (VALUES (NULL::text[]), ('{exposure}'), ('{Analysis,exposure}'), ('{all}'), ('{default}')) AS cases (types);

-- What real manifests hold: a disabled node among the others, and repeated or dangling dependencies.
SELECT names('a+ +d', manifest(
    node('model.p.a'), node('model.p.off', '{model.p.a}', '{"config": {"enabled": false}}'),
    node('model.p.beyond_off', '{model.p.off}'), node('model.p.d', '{model.p.e,model.p.e,model.p.nowhere}'),
    node('model.p.e', more => '{"database": null}')));

-- Under "@" a descendant is downstream, even where the way up from another one is shorter.
SELECT name, selected_as, depth FROM dbt_state_select(NULL, manifest(
    node('model.p.a'), node('model.p.b', '{model.p.a}'), node('model.p.c', '{model.p.b}'), node('model.p.d', '{model.p.c}'),
    node('model.p.e', '{model.p.d,model.p.a}')), '@a');

-- A cycle.
SELECT name, selected_as, depth FROM dbt_state_select(NULL, manifest(
    node('model.p.a', '{model.p.c,model.p.a}'), node('model.p.b', '{model.p.a}'), node('model.p.c', '{model.p.b}')), 'a+ @a');

-- A chain of 100,000 models, whose first calls a chain of 100,000 macros.
\set length `test -n "$VALGRIND" && echo 2000 || echo 100000`
CREATE TEMP TABLE chain AS
SELECT manifest(node('model.p.none')) || jsonb_build_object(
           'nodes', jsonb_object_agg('model.p.m' || i, jsonb_build_object(
               'resource_type', 'model', 'fqn', ARRAY['p', 'm' || i],
               'depends_on', jsonb_build_object('nodes', ARRAY['model.p.m' || i - 1], 'macros', ARRAY['macro.p.m' || i * :length]))),
           'macros', jsonb_object_agg('macro.p.m' || i, jsonb_build_object(
               'depends_on', jsonb_build_object('macros', ARRAY['macro.p.m' || i - 1])))) AS doc
FROM generate_series(1::bigint, :length) AS i;
SELECT start, count(*) = :length AS selects_all, max(depth) = min(deepest) AS has_right_depth
FROM chain, (VALUES ('the first', 'state:modified+', :length - 1), ('the last', '+m' || :length, :length - 1),
                    ('the middle', '@m' || :length / 2, :length / 2)) AS walks (start, selector, deepest),
     dbt_state_select(jsonb_set(doc, '{macros,macro.p.m1,macro_sql}', '"old"'), doc, selector)
GROUP BY 1 ORDER BY 1;
