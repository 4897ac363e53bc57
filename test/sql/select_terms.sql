-- The dbt_selector column.
\pset format unaligned
\pset fieldsep '  ->  '
\pset tuples_only

SELECT DISTINCT ON (resource_type) dbt_selector
FROM dbt_state_select(NULL, doc('pr'), NULL, NULL, '{all}') ORDER BY resource_type, unique_id;

-- Names that overlap, and names that hold what a selector gives a meaning to.
CREATE TEMP VIEW awkward AS SELECT manifest(
    node('model.shop.orders', more => '{"fqn": ["shop", "marts", "orders"]}'),
    node('model.shop.in_folder', more => '{"fqn": ["shop", "marts", "orders", "in_folder"]}'),
    node('metric.shop.orders', more => '{"fqn": ["shop", "marts", "orders"]}'),
    node('model.shop.same'), node('model.other.same', more => '{"fqn": ["other", "shop", "same"]}'),
    node('model.shop.dim.v1', more => '{"version": 1}'), node('model.other.dim.v1', more => '{"version": 1}'),
    node('model.shop.spaced', more => '{"fqn": ["shop", "my marts, old", "spaced"]}'),
    node('model.shop.a b'), node('model.shop.a_b'), node('model.shop.c++'), node('model.shop.[x]*'),
    node('model.shop.sql'), node('model.shop.at:noon'),
    node('source.shop.app.dotted', more => '{"source_name": "app", "name": "a.b"}'),
    node('source.shop.app.underscored', more => '{"source_name": "app", "name": "a_b"}'),
    node('test.shop.twin.1', '{model.shop.a_b}', '{"fqn": ["shop", "twin"], "original_file_path": "models/a.yml"}'),
    node('test.shop.twin.2', '{model.shop.same}', '{"fqn": ["shop", "twin"], "original_file_path": "models/a.yml"}'),
    node('unit_test.shop.rows.v1', '{model.shop.dim.v1}'), node('unit_test.shop.rows.v2', '{model.shop.orders}')) AS doc;
SELECT unique_id, dbt_selector FROM awkward, dbt_state_select(NULL, doc, NULL);

-- Each term selects its node and no other.
SELECT count(*), count(*) FILTER (WHERE selected IS DISTINCT FROM ARRAY[node.unique_id]) AS wrong
FROM (SELECT doc FROM awkward UNION ALL SELECT doc('pr')) AS manifests,
     dbt_state_select(NULL, doc, NULL, NULL, '{all}') AS node,
     LATERAL (SELECT array_agg(unique_id) FROM dbt_state_select(NULL, doc, node.dbt_selector, NULL, '{all}', 'empty')) AS again (selected);
