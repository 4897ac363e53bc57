-- What looks like a clean result, and is not.
\pset tuples_only
\pset format unaligned

-- An unchanged project says nothing.
SELECT count(*) FROM dbt_state_select(doc('prod'), doc('no_change'));
SELECT count(*) FROM dbt_state_select(doc('prod'), doc('no_change'), 'state:modified.body,state:modified.configs');

SELECT count(*) FROM dbt_state_select(jsonb_set(doc('pr'), '{metadata,invocation_id}', '"one"'),
                                      jsonb_set(doc('pr'), '{metadata,invocation_id}', '"one"'), 'state:modified state:new');

SELECT count(*) FROM dbt_state_select(doc('prod'), doc('body'), 'state:modified.body+,state:modified.configs+');
SELECT count(*) FROM dbt_state_select(doc('prod'), doc('config_in_sql'), 'state:modified.body,state:modified.configs');

SELECT names('state:modified', doc('seed_over_1mb'), jsonb_set(doc('seed_over_1mb'), '{metadata,invocation_id}', '"other"'));

SELECT names('stg_order tag:nightly'), names('result:eror'), names('access:pubic'), names('source_status:stale');

-- Freshness: a failed check, recorded or left out; a source with no earlier result; one instant in two offsets.
CREATE FUNCTION pg_temp.fresher(prod_results jsonb, pr_results jsonb) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(name, ' ') FROM dbt_state_select(NULL, doc('pr'), 'source_status:fresher', NULL, '{source}',
        prod_sources => jsonb_set(doc('prod_sources'), '{results}', prod_results),
        pr_sources => jsonb_set(doc('pr_sources'), '{results}', pr_results))
$$;
SELECT pg_temp.fresher('[]', '[{"unique_id": "source.shop.app.orders", "status": "runtime error", "error": "gone"}]');
SELECT pg_temp.fresher(
    '[{"unique_id": "source.shop.app.orders", "status": "pass", "max_loaded_at": "2026-01-01T00:00:00+00:00"}]',
    '[{"unique_id": "source.shop.app.orders", "status": "pass", "max_loaded_at": "2026-01-01T09:00:00+09:00"},
      {"unique_id": "source.shop.app.customers", "status": "error", "max_loaded_at": "0001-01-01T00:00:00+00:00"}]');

SELECT names('*', manifest(node('model.shop.a'), node('model.shop.b')) || '{"nodes": {
    "model.shop.a": {"resource_type": "model", "name": "a", "fqn": ["shop", "a"]},
    "check.shop.b": {"resource_type": "check"}}}');
