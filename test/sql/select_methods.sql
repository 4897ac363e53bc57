-- Each selector method, on the example project.
\pset format unaligned
\pset fieldsep '  ->  '
\pset tuples_only

SELECT selector, names(selector) FROM unnest(ARRAY[
    'stg_orders', 'shop.marts.finance', 'fqn:shop_utils', 'legacy.orders', 'dim_customers', 'dim_customers.v2',
    'dim_customers_v2', 'shop.staging.stg_?rders', 'stg_[!eo]*', 'stg_[a-e]*', 'retired', 'STG_ORDERS',
    'tag:schedule/hourly', 'tag:system/*',
    'path:models/marts/finance', 'models/*/finance/', 'path:./seeds', 'models/**/stg_o*.sql', 'models\marts\finance',
    'path:models/staging/_staging.yml,resource_type:model', 'path:models/staging/stg_orders.sql/', 'path:models/stag',
    'file:stg_orders', 'country_codes.csv', 'file:fct_*.sql',
    'package:shop_utils', 'package:this,resource_type:seed',
    'config.materialized:ephemeral', 'config.meta.owner:growth', 'config.meta.pii:TRUE', 'config.tags:schedule/hourly',
    'config.severity:WARN', 'config.lookback:1',
    'source:app', 'source:app.orders', 'source:shop.app.pay*', 'exposure:weekly_review', 'metric:shop.revenue',
    'semantic_model:*', 'saved_query:daily_*', 'unit_test:cents_become_amounts',
    'resource_type:function', 'resource_type:macro', 'test_type:singular', 'test_type:unit', 'test_name:positive',
    'group:finance,resource_type:model', 'access:public', 'access:private',
    'version:latest', 'version:none,tag:layer/intermediate',
    'result:error', 'result:fail', 'result:warn', 'source_status:fresher',
    'state:new', 'state:modified', 'state:old,tag:layer/intermediate', 'state:unmodified,group:finance'
]) AS selector;

-- A status with a space in it.
SELECT status, array(SELECT name FROM dbt_state_select(NULL, doc('pr'), 'result:partial_success', indirect_selection => 'empty',
    run_results => jsonb_set(doc('run_results'), '{results}', jsonb_build_array(jsonb_build_object('unique_id', 'model.shop.fct_events', 'status', status)))))
FROM unnest('{partial success, success}'::text[]) AS status;

-- Versions order as numbers where they can.
SELECT selector, names(selector, manifest(
    node('model.shop.nine', more => '{"version": 9, "latest_version": 10}'),
    node('model.shop.eleven', more => '{"version": "11", "latest_version": "10"}'),
    node('model.shop.ten', more => '{"version": "10", "latest_version": 10}'),
    node('model.shop.beta', more => '{"version": "b", "latest_version": "a"}')))
FROM unnest('{version:old, version:latest, version:prerelease}'::text[]) AS selector;

-- A package's model has a path inside its package, which counts only as far as the project has it too.
SELECT names('path:models,package:shop_utils'), names('path:models/calendar.sql');

-- A manifest written on Windows.
SELECT selector, names(selector, edited(doc('pr'), 'model.shop.returns', '{original_file_path}', '"models\\new\\returns.sql"'))
FROM unnest('{path:models/new, models/new/returns.sql, file:returns.sql}'::text[]) AS selector;

-- A bare wildcard matches the last part of a name from dbt 1.11.16 and 1.12.6 on.
SELECT release, names('stg_o*', jsonb_set(doc('pr'), '{metadata,dbt_version}', to_jsonb(release)), NULL)
FROM unnest('{1.11.15, 1.11.16, 1.12.0rc1, 1.12.5, 1.12.6}'::text[]) AS release;

-- Wildcards go by characters, have no escape, and read an unclosed bracket as itself.
SELECT pattern, names('tag:' || pattern, manifest(
    node('model.shop.japanese', more => '{"tags": ["注文"]}'), node('model.shop.bracket', more => '{"tags": "a[b"}'),
    node('model.shop.closing', more => '{"tags": ["]"]}'), node('model.shop.caret', more => '{"tags": ["^"]}'),
    node('model.shop.dash', more => '{"tags": ["-"]}')))
FROM unnest(ARRAY['??', '[注]?', '[一-龥]文', 'a[b', 'a[[]b', '[]]', '[!]]', '[^a]', '[a-]', '[z-a]', '*[']) AS pattern;

-- A pattern that backtracking would never finish.
SET client_min_messages = warning;
SELECT names('tag:' || repeat('*a', 200) || 'b', manifest(node('model.shop.a', more => jsonb_build_object('tags', repeat('a', 400)))))
       IS NULL;
