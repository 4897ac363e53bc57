-- Any selector gives rows or a clear error.  JSON is taken for a definition in selectors.yml.
\set manifest `cat examples/shop/pr/manifest.json`
\set answers `cat test/fixtures/answers.json`

-- Reading a whole manifest would take most of the time, so keep one node of each kind, and no edges.
CREATE TABLE small AS
SELECT jsonb_build_object('metadata', :'manifest'::jsonb -> 'metadata', 'selectors', :'manifest'::jsonb -> 'selectors')
       || jsonb_object_agg(collection, members) AS manifest
FROM (SELECT collection, jsonb_object_agg(id, node - '{depends_on,columns}'::text[])
      FROM (SELECT DISTINCT ON (node ->> 'resource_type') collection, id, node
            FROM unnest('{nodes,sources,exposures}'::text[]) AS collection,
                 jsonb_each(:'manifest'::jsonb -> collection) AS nodes (id, node)
            ORDER BY node ->> 'resource_type', id) AS kept
      GROUP BY 1) AS collections (collection, members);
SELECT manifest AS small FROM small \gset
SET client_min_messages = error;
SET log_min_messages = error;

CREATE FUNCTION try_selector(input bytea, manifest jsonb DEFAULT :'small') RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    selector text := convert_from(input, 'UTF8');
BEGIN
    IF selector LIKE '{%' THEN
        manifest := jsonb_set(manifest, '{selectors,fuzzed}',
                              jsonb_build_object('name', 'fuzzed', 'definition', dbt_state_read_json(input, 'input')));
        selector := 'selector:fuzzed';
    END IF;
    PERFORM dbt_state_select(manifest, manifest, selector);
    RETURN true;
END $$;

CREATE FUNCTION target(input bytea) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN try_selector(input);
EXCEPTION WHEN invalid_parameter_value OR character_not_in_repertoire THEN
    RETURN false;
END $$;

CREATE TABLE seeds AS
SELECT answer ->> 'selector' AS seed FROM jsonb_array_elements(:'answers') AS answer WHERE answer ->> 'selector' IS NOT NULL
UNION
SELECT value ->> 'definition' FROM jsonb_each(:'manifest'::jsonb -> 'selectors');

DO $$ BEGIN ASSERT target('fqn:*'), 'the small manifest is refused'; END $$;
