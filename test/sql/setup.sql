-- The extension, and the fixtures and helpers that the other tests share.
CREATE EXTENSION dbt_state;
ALTER DATABASE :"DBNAME" SET dbt_state.progress_interval = 0;

CREATE TABLE artifacts (name text PRIMARY KEY, doc jsonb);
ALTER TABLE artifacts ALTER doc SET STORAGE EXTERNAL;
CREATE FUNCTION doc(wanted text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    result jsonb;
BEGIN
    SELECT doc INTO STRICT result FROM artifacts WHERE name = wanted;
    RETURN result;
END $$;

\set prod `cat examples/shop/prod/manifest.json`
\set pr `cat examples/shop/pr/manifest.json`
\set run_results `cat examples/shop/pr/run_results.json`
\set prod_sources `cat examples/shop/prod/sources.json`
\set pr_sources `cat examples/shop/pr/sources.json`
\set answers `cat test/fixtures/answers.json`
\set scenarios `cat test/fixtures/scenarios.json`
\set releases `cat test/fixtures/releases.json`
INSERT INTO artifacts VALUES
    ('prod', :'prod'), ('pr', :'pr'), ('run_results', :'run_results'), ('answers', :'answers'),
    ('prod_sources', :'prod_sources'), ('pr_sources', :'pr_sources');
INSERT INTO artifacts SELECT * FROM jsonb_each(:'releases');

-- A step [path, value] sets a member, and [path] removes one.
CREATE FUNCTION patched(doc jsonb, steps jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    step jsonb;
    path text[];
BEGIN
    FOR step IN SELECT jsonb_array_elements(steps) LOOP
        path := ARRAY(SELECT jsonb_array_elements_text(step -> 0));
        doc := coalesce(jsonb_set(doc, path, step -> 1), doc #- path);
    END LOOP;
    RETURN doc;
END $$;

-- One manifest for each small pull request, with what dbt selected for it.
CREATE TABLE scenarios AS
SELECT key AS name, value -> 'patch' AS patch, value -> 'answers' AS answers FROM jsonb_each(:'scenarios');
INSERT INTO artifacts SELECT name, patched(doc('pr'), patch) FROM scenarios WHERE name = 'no_change';
INSERT INTO artifacts SELECT name, patched(doc('no_change'), patch) FROM scenarios WHERE name <> 'no_change';

-- Sets a member of one node, or removes it for NULL.
CREATE FUNCTION edited(doc jsonb, id text, path text[], member jsonb) RETURNS jsonb LANGUAGE sql AS $$
    SELECT coalesce(jsonb_set(doc, ARRAY[key, id] || path, member), doc #- (ARRAY[key, id] || path))
    FROM jsonb_each(doc) AS collection
    WHERE collection.value -> id ? 'unique_id'
$$;

-- Hand-made manifests, for shapes that the example does not have.
CREATE FUNCTION node(id text, parents text[] DEFAULT '{}', more jsonb DEFAULT '{}') RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_build_object(
        'unique_id', id, 'resource_type', split_part(id, '.', 1), 'package_name', split_part(id, '.', 2),
        'name', split_part(id, '.', 3), 'fqn', (string_to_array(id, '.'))[2:],
        'depends_on', jsonb_build_object('nodes', parents)) || more
$$;

CREATE FUNCTION manifest(VARIADIC nodes jsonb[]) RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_build_object('metadata', doc('pr') -> 'metadata' || '{"invocation_id": null}', 'nodes', '{}'::jsonb)
           || jsonb_object_agg(collection, members)
    FROM (SELECT CASE WHEN type IN ('model', 'seed', 'snapshot', 'test') THEN 'nodes' ELSE type || 's' END,
                 jsonb_object_agg(node ->> 'unique_id', node)
          FROM unnest(nodes) AS node, jsonb_extract_path_text(node, 'resource_type') AS type
          GROUP BY 1) AS collections (collection, members)
$$;

-- The names that a selector takes, without the tests that would come along.
CREATE FUNCTION names(selector text, pr jsonb DEFAULT doc('pr'), prod jsonb DEFAULT doc('prod')) RETURNS text
LANGUAGE sql AS $$
    SELECT string_agg(name, ' ')
    FROM dbt_state_select(prod, pr, selector, indirect_selection => 'empty', run_results => doc('run_results'),
                          prod_sources => doc('prod_sources'), pr_sources => doc('pr_sources'))
$$;

-- What a statement raises, on one line.
CREATE FUNCTION failure(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
    hint text;
BEGIN
    EXECUTE statement;
    RETURN 'no error';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RETURN concat_ws(' | ', SQLSTATE, SQLERRM, nullif(detail, ''), nullif(hint, ''));
END $$;

-- The figures of a comparison that are not zero.
CREATE FUNCTION counts(prod regclass, ci regclass, key text[] DEFAULT NULL) RETURNS text LANGUAGE sql AS $$
    SELECT concat_ws(', ', status, nullif(identical, 0) || ' same', nullif(modified, 0) || ' modified',
                     nullif(added, 0) || ' added', nullif(removed, 0) || ' removed',
                     nullif(nonunique_keys, 0) || ' nonunique')
    FROM dbt_state_diff_summary(prod, ci, key)
$$;

-- The rows in which the results of two queries differ.
CREATE FUNCTION differences(prod text, ci text, key text[] DEFAULT NULL) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TEMPORARY TABLE prod_rows AS %s; CREATE TEMPORARY TABLE ci_rows AS %s', prod, ci);
    RETURN QUERY EXECUTE $query$
        SELECT concat_ws(' ', status, changed_columns, prod_row, ci_row)
        FROM dbt_state_diff('prod_rows', 'ci_rows', $1)$query$ USING key;
    DROP TABLE prod_rows, ci_rows;
END $$;
