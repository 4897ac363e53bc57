-- Artifacts as tables, and the check of tags.
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SET IntervalStyle = 'postgres';

SELECT resource_type, count(*) FROM dbt_state_nodes(doc('prod')) GROUP BY 1 ORDER BY 1;
SELECT unique_id, tags, meta, owner, group_name, materialization, relation_name FROM dbt_state_nodes(doc('prod'))
WHERE name IN ('stg_events', 'weekly_review', 'revenue_daily', 'payments', 'cents_become_amounts');

SELECT unique_id, alias, length(checksum) AS checksum, materialization, tags, meta, owner, database_name, schema_name,
       depends_on_macros, depends_on_nodes, description, name, package_name, original_path, path, patch_path,
       generated_at = (doc('prod') #>> '{metadata,generated_at}')::timestamptz AS generated_at, unique_key,
       incremental_strategy, group_name, access, contract_enforced, version, event_time, relation_name
FROM dbt_state_models(doc('prod')) WHERE name IN ('fct_events', 'fct_orders') \gx
SELECT count(*), array_agg(a.name) FILTER (WHERE a.metadata_hash <> b.metadata_hash) AS other_hash
FROM dbt_state_models(doc('no_change')) AS a JOIN dbt_state_models(doc('config_meta')) AS b USING (unique_id);

-- The owner is meta.owner, else config.owner, else the group's.
SELECT config, owner
FROM unnest(ARRAY['{"meta": {"owner": ["ana", "bo"]}, "owner": "x"}', '{"owner": "data"}', '{}']::jsonb[]) AS config,
     dbt_state_models(edited(doc('prod'), 'model.shop.revenue_daily', '{config}', config))
WHERE name = 'revenue_daily';

SELECT * FROM dbt_state_columns(doc('prod')) WHERE unique_id IN ('model.shop.fct_orders', 'source.shop.app.orders');
SELECT test_type, test_name, attached_node, column_name, severity, arguments - 'model' - 'column_name' AS arguments
FROM dbt_state_tests(doc('prod')) WHERE depends_on_nodes && '{model.shop.stg_orders,model.shop.stg_payments,source.shop.app.orders}';

-- The edges are those of dbt's own map, each once.
SELECT count(*) AS edges, count(*) FILTER (WHERE doc('prod') -> 'child_map' -> parent_id ? child_id) AS in_child_map,
       (SELECT sum(jsonb_array_length(value)) FROM jsonb_each(doc('prod') -> 'child_map')) AS child_map
FROM dbt_state_edges(doc('prod'));
SELECT * FROM dbt_state_edges(manifest(node('model.p.a'), node('model.p.b', '{model.p.a,model.p.gone,model.p.a}')));

SELECT status, count(*), count(completed_at) AS timed, max(rows_affected) AS most_rows, sum(failures) AS failures,
       bool_and(execution_time >= 0 AND started_at < generated_at) AS plausible
FROM dbt_state_run_results(doc('run_results')) GROUP BY 1 ORDER BY 1;
SELECT unique_id, status, max_loaded_at, warn_after, error_after, age - (snapshotted_at - max_loaded_at) < '1 ms' AS age
FROM dbt_state_source_freshness(doc('pr_sources')) ORDER BY 1;
SELECT status, error, max_loaded_at, age FROM dbt_state_source_freshness(
    doc('pr_sources') || '{"results": [{"unique_id": "source.p.s.t", "status": "runtime error", "error": "no such table"}]}');

-- Tags.
SELECT ARRAY(SELECT DISTINCT unnest(tags) FROM dbt_state_nodes(doc('prod')) WHERE resource_type <> 'operation' ORDER BY 1) AS allowed \gset
\echo :allowed
SELECT edited(edited(doc('pr'), 'model.shop.stg_orders', '{tags}', '["layer/stagign", "PII", "layer/stagign"]'),
              'model.shop.fct_orders', '{columns,amount,tags}', '["layer/stagign", "Layer/Mart"]') AS typo \gset
SELECT * FROM dbt_state_check_tags(doc('prod'), :'allowed');
SELECT * FROM dbt_state_check_tags(:'typo', :'allowed');
SELECT * FROM dbt_state_check_tags(:'typo', :'allowed'::text[] || '{" PII "}', 'stg_orders');
SELECT count(*) FROM dbt_state_check_tags(doc('prod'), '{}');

SELECT failure('SELECT dbt_state_' || call)
FROM unnest(ARRAY[
    'nodes(NULL)', 'models(''{}'')', $$columns(doc('run_results'))$$, 'tests(''[]'')', 'edges(NULL)',
    $$run_results(doc('prod'))$$, 'source_freshness(NULL)',
    $$run_results(jsonb_set(doc('run_results'), '{results,0,failures}', '1e30'))$$,
    $$source_freshness(jsonb_set(doc('pr_sources'), '{results,0,criteria,warn_after,period}', '"days"'))$$,
    $$check_tags(doc('prod'), NULL)$$, $$check_tags(doc('prod'), '{a,NULL}')$$, $$check_tags(NULL, '{a}')$$,
    $$check_tags(doc('prod'), '{a}', '')$$]) AS call;
