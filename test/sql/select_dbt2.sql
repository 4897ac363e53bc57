-- Manifests from dbt 2, on either side, held against what dbt 1.12 selects for the same edits.
\pset format unaligned
\pset fieldsep '  '
SET client_min_messages = error;
\set recorded `cat test/fixtures/dbt2.json`
CREATE TEMP TABLE recorded AS SELECT key AS name, value FROM jsonb_each(:'recorded');
SELECT value AS prod2, patched(value, (SELECT value -> 'patch' FROM recorded WHERE name = 'no_change'))
                       #- '{metadata,invocation_id}' AS unchanged2
FROM recorded WHERE name = 'prod' \gset
CREATE TEMP TABLE dbt2 (name text, doc jsonb, answer jsonb);
ALTER TABLE dbt2 ALTER doc SET STORAGE EXTERNAL;
INSERT INTO dbt2 SELECT name, patched(:'unchanged2', value -> 'patch'), value -> 'answer'
FROM recorded WHERE name NOT IN ('prod', 'no_change')
UNION ALL SELECT name, :'unchanged2', value -> 'answer' FROM recorded WHERE name = 'no_change';

-- dbt 2 does not read the example's semantic layer, so that is left out on both sides.
CREATE FUNCTION pg_temp.plain(manifest jsonb) RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_set(manifest - '{metrics,semantic_models,saved_queries}'::text[], '{exposures,exposure.shop.weekly_review,depends_on,nodes}',
                     (manifest #> '{exposures,exposure.shop.weekly_review,depends_on,nodes}') - 'metric.shop.revenue')
$$;
CREATE FUNCTION pg_temp.ids(prod jsonb, pr jsonb, selector text) RETURNS text[] LANGUAGE sql AS $$
    SELECT ARRAY(SELECT unique_id FROM dbt_state_select(prod, pr, selector, 'resource_type:metric resource_type:semantic_model resource_type:saved_query',
                                                        indirect_selection => 'empty', on_breaking_change => 'warn'))
$$;
CREATE TEMP TABLE compared AS
WITH documents AS MATERIALIZED (
    SELECT name, (SELECT pg_temp.plain(doc('prod'))) AS prod1, pg_temp.plain(doc(name)) AS pr1, :'prod2'::jsonb AS prod2, doc AS pr2
    FROM dbt2)
SELECT name, sides, selector, pg_temp.ids(doc('prod'), doc(name), selector) AS wanted, pg_temp.ids(prod, pr, selector) AS ours,
       ARRAY(SELECT dbt_state_breaking_changes(prod, pr)) = ARRAY(SELECT dbt_state_breaking_changes(prod1, pr1)) AS same_breaks
FROM documents, unnest('{state:modified,state:impacted}'::text[]) AS selector,
     LATERAL (VALUES ('2 to 2', prod2, pr2), ('1 to 2', prod1, pr2), ('2 to 1', prod2, pr1)) AS pairs (sides, prod, pr);
SELECT count(*), count(*) FILTER (WHERE NOT same_breaks) AS other_breaks FROM compared;
SELECT name, sides, selector, ARRAY(SELECT unnest(wanted) EXCEPT SELECT unnest(ours) ORDER BY 1) AS missed,
       ARRAY(SELECT unnest(ours) EXCEPT SELECT unnest(wanted) ORDER BY 1) AS extra
FROM compared WHERE ours <> wanted ORDER BY 1, 2, 3;

-- An unchanged project has no changes across the two.
SELECT unique_id, field, prod_value, pr_value FROM dbt_state_changes(pg_temp.plain(doc('prod')), :'unchanged2')
UNION ALL SELECT unique_id, field, prod_value, pr_value FROM dbt_state_changes(:'prod2', pg_temp.plain(doc('no_change')))
UNION ALL SELECT unique_id, field, prod_value, pr_value FROM dbt_state_changes(:'prod2', :'unchanged2');

-- Where dbt 2's own answer is not 1.12's.  The docs list these.
SELECT name, (SELECT count(*) FROM (SELECT unnest(wanted) EXCEPT SELECT jsonb_array_elements_text(answer)) AS s) AS dbt2_misses,
       (SELECT count(*) FROM (SELECT jsonb_array_elements_text(answer) EXCEPT SELECT unnest(wanted)) AS s) AS dbt2_adds
FROM compared JOIN dbt2 USING (name)
WHERE sides = '2 to 2' AND selector = 'state:modified' AND to_jsonb(wanted) <> answer ORDER BY 1;

-- Early builds leave out the code and the unrendered configs.
CREATE FUNCTION pg_temp.early(manifest jsonb) RETURNS jsonb LANGUAGE sql AS $$
    SELECT manifest || jsonb_build_object(
        'nodes', (SELECT jsonb_object_agg(key, value - 'unrendered_config' || '{"raw_code": "--placeholder--"}') FROM jsonb_each(manifest -> 'nodes')),
        'sources', (SELECT jsonb_object_agg(key, value - 'unrendered_config' - 'unrendered_schema') FROM jsonb_each(manifest -> 'sources')))
$$;
SELECT name, names('state:modified', pg_temp.early(doc), pg_temp.early(:'prod2')) FROM dbt2
WHERE name IN ('no_change', 'body', 'config_materialized', 'relation_alias', 'source_schema') ORDER BY 1;

-- A macro is found through a call into its own package, and nothing else.
SELECT code, names('state:modified.macros,stg_orders', edited(doc, 'model.shop.stg_orders', '{raw_code}', to_jsonb(code)), :'prod2')
FROM dbt2, unnest(ARRAY['{{ shop_utils.safe_divide(1, 2) }}', '{{ elsewhere.safe_divide(1, 2) }}',
                        'safe_divide(1, 2) {# safe_divide() #}']) AS code
WHERE name = 'macro_in_package';

-- A unit test's fixture file is not in the manifest, so it may have changed.
SELECT names('state:modified', with_fixture, with_fixture)
FROM edited(:'unchanged2', 'unit_test.shop.stg_payments.cents_become_amounts', '{expect}', '{"fixture": "amounts"}') AS with_fixture;

SELECT names('function:with_tax+ function:shop.nothing', :'unchanged2') AS functions,
       names('selector:slim_ci selector:shorthand', :'unchanged2', :'prod2') AS selectors;
SELECT failure(format('SELECT names(%L, %L)', 'selector:nightly', :'unchanged2'));
