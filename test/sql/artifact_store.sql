-- The store.
CREATE FUNCTION pg_temp.written(at text, artifact jsonb DEFAULT doc('prod')) RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_set(artifact, '{metadata,generated_at}', to_jsonb(at))
$$;
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

-- Saving again gives the same id.  Two manifests of one invocation are both kept.
SELECT dbt_state_save('prod', pg_temp.written('2026-01-02T00:00:00Z')) AS first,
       dbt_state_save('prod', pg_temp.written('2026-01-02T00:00:00Z')::text::jsonb) AS again,
       dbt_state_save('prod', pg_temp.written('2026-01-02T00:00:00Z') #- '{nodes,model.shop.legacy.orders}') AS same_invocation,
       dbt_state_save('prod', pg_temp.written('2026-01-01T00:00:00Z')) AS late_upload,
       dbt_state_save('prod', pg_temp.written('2026-01-03T00:00:00Z', doc('run_results'))) AS run_results,
       dbt_state_save('prod', pg_temp.written('2026-01-03T00:00:00Z', doc('prod_sources'))) AS sources,
       dbt_state_save('staging', pg_temp.written('2026-01-02T00:00:00Z')) AS elsewhere,
       dbt_state_save('prod', '{"nodes": {}, "metadata": {"dbt_version": "1.12.0", "generated_at": "2026-01-03T00:00:00Z",
                                "dbt_schema_version": "https://schemas.getdbt.com/dbt/catalog/v1.json"}}') AS catalog;
SELECT id, environment, kind, project, dbt_version, generated_at FROM dbt_state_artifacts ORDER BY id;

-- The newest goes by generated_at, and then by id.
SELECT as_of, (SELECT id FROM dbt_state_artifacts
               WHERE environment = 'prod' AND artifact = dbt_state_artifact('prod', as_of => as_of, missing_ok => true))
FROM unnest('{NULL,2026-01-02,2026-01-01 12:00,2025-12-31}'::timestamptz[]) AS as_of;
\set VERBOSITY terse
SELECT unique_id, change FROM dbt_state_changes(dbt_state_artifact('prod', as_of => '2026-01-01'), dbt_state_artifact('prod'));

-- A value that was compressed in another way is compressed anew.
CREATE TEMPORARY TABLE compressed (doc jsonb COMPRESSION pglz);
INSERT INTO compressed SELECT doc('pr') || '{}';
SELECT pg_column_compression(doc), dbt_state_save('copy', doc) FROM compressed;
SELECT pg_column_compression(artifact) = (SELECT CASE WHEN 'lz4' = ANY (enumvals) THEN 'lz4' ELSE 'pglz' END
                                          FROM pg_settings WHERE name = 'default_toast_compression') AS best_method,
       artifact = doc('pr') AS whole
FROM dbt_state_artifacts WHERE environment = 'copy';

SELECT failure('SELECT dbt_state_' || call)
FROM unnest(ARRAY[
    $$save('prod', jsonb_set(doc('pr'), '{metadata,project_name}', '"other"'))$$,
    $$save(NULL, doc('pr'))$$, $$save(' ', doc('pr'))$$, $$save('prod', NULL)$$, $$save('prod', '{}')$$,
    $$save('prod', doc('pr') - 'nodes')$$, $$save('prod', doc('pr') #- '{metadata,generated_at}')$$,
    $$save('prod', edited(doc('pr'), 'model.shop.returns', '{depends_on,nodes}', '[1]'))$$,
    $$artifact('prdo')$$, $$artifact('prod', as_of => '2000-01-01')$$, $$artifact('prod', 'manifests', missing_ok => true)$$,
    $$artifact(NULL, missing_ok => true)$$, $$artifact('prod', NULL)$$, $$artifact('prod', missing_ok => NULL)$$,
    $$prune('prod', 0)$$, $$prune('prod', NULL)$$, $$prune('', 1)$$]) AS call;

SELECT dbt_state_prune('prod', 1), dbt_state_prune('prod', 1), dbt_state_prune('unknown', 1);
SELECT id, environment, kind FROM dbt_state_artifacts ORDER BY id;
TRUNCATE dbt_state_artifacts RESTART IDENTITY;
