-- Random selectors and wildcards.  MUTATIONS and SEED in the environment make a longer run.
\set count `echo "${MUTATIONS:-5000}"`
\set seed `echo "${SEED:-1}"`
SET client_min_messages = error;
SELECT FROM setseed(1.0 / :seed);
CREATE FUNCTION pg_temp.jumble(pieces text[], most int) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(pieces[1 + floor(random() * cardinality(pieces))], '') FROM generate_series(0, floor(random() * most)::int)
$$;
SELECT manifest(node('model.p.a', more => '{"original_file_path": "models/a/a.sql", "tags": ["a"]}'), node('model.p.b', '{model.p.a}'),
                node('test.p.t', '{model.p.a,model.p.b}'), node('source.p.a')) AS small \gset

-- Any text gives rows or a clear error.
CREATE FUNCTION pg_temp.outcome(selector text, small jsonb DEFAULT :'small') RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT CASE count(*) WHEN 0 THEN 'no rows' ELSE 'rows' END FROM dbt_state_select(small, small, selector));
EXCEPTION
    WHEN invalid_parameter_value THEN RETURN 'refused';
    WHEN OTHERS THEN RETURN concat_ws(' ', SQLSTATE, SQLERRM, selector);
END $$;
SELECT pg_temp.outcome(pg_temp.jumble(ARRAY[
           'a', 'a', 'b', 'p', '.', '*', '**', '?', '[', ']', '!', '-', '+', '+', '@', '1', '99999999999', ',', ' ', E'\n', ':', '/', '\',
           '''', '注', 'tag:', 'path:', 'fqn:', 'state:', 'modified', 'config.', 'source:', 'selector:', 'version:', '.sql'], 9)) AS outcome,
       count(*) > :count / 100 AS often
FROM generate_series(1, :count) GROUP BY 1 ORDER BY 1;

-- A wildcard matches what the same regular expression does.
CREATE TEMPORARY TABLE trials AS
SELECT pg_temp.jumble('{a,b,注,*,*,?,[ab],[!a],[a-b]}', 7) AS pattern, pg_temp.jumble('{a,a,b,注}', 7) AS tag FROM generate_series(1, :count);
SELECT count(*) FILTER (WHERE matches) > :count / 20 AS many_match, array_agg((pattern, tag)) FILTER (WHERE matches <> wanted) AS wrong
FROM trials,
     LATERAL (SELECT tag ~ ('^' || replace(replace(replace(pattern, '?', '.'), '*', '.*'), '[!', '[^') || '$') AS wanted,
                     EXISTS (SELECT FROM dbt_state_select(NULL, jsonb_set(:'small', '{nodes,model.p.a,tags}', to_jsonb(tag)), 'tag:' || pattern)) AS matches
              OFFSET 0) AS answers;

-- With backtracking, none of these would end.
SELECT jsonb_set(:'small', '{nodes,model.p.a}', node('model.p.a', more => jsonb_build_object(
           'tags', repeat('a', 2000), 'fqn', array_fill('a'::text, '{200}'), 'original_file_path', repeat('a/', 200) || 'a'))) AS long \gset
SELECT pg_temp.outcome(selector, :'long')
FROM unnest(ARRAY['tag:' || repeat('*a', 500) || 'b', 'tag:' || repeat('*[a]?', 300) || 'b', 'fqn:' || repeat('*a.', 100) || 'b',
                  'path:' || repeat('**/a/', 100) || 'b', 'tag:' || repeat('[', 20000)]) AS selector;
