-- The reasons for each small pull request.  One with no node is an edit that dbt passes over.
SET client_min_messages = error;
\pset format unaligned
\pset fieldsep '  '

SELECT scenarios.name, left(unique_id, 60), reasons
FROM scenarios
LEFT JOIN dbt_state_select(doc('prod'), doc(scenarios.name), 'state:modified', resource_types => '{all}',
                           indirect_selection => 'empty', on_breaking_change => 'warn') ON true
ORDER BY 1, unique_id;

-- Every reason that applies is listed, in one order.
SELECT reasons FROM dbt_state_select(doc('prod'), doc('no_change') ||
    jsonb_build_object('nodes', jsonb_build_object('model.shop.fct_orders', doc('no_change') #> '{nodes,model.shop.fct_orders}' || '{
        "raw_code": "select 1", "unrendered_config": {"alias": "a"}, "description": "b", "access": "private",
        "contract": {"enforced": true, "checksum": "c"}, "fqn": ["shop", "fct_orders"],
        "depends_on": {"macros": ["macro.shop.round_money"]}}'), 'macros', doc('pr') -> 'macros'),
    'fct_orders', on_breaking_change => 'warn');

-- They describe the node whatever selected it, and need prod.
SELECT name, reasons FROM dbt_state_select(doc('prod'), doc('pr'), 'stg_payments stg_orders returns', NULL, '{model}');
SELECT name, reasons FROM dbt_state_select(NULL, doc('pr'), 'stg_payments returns', NULL, '{model}');
SELECT name, reasons FROM dbt_state_select(doc('prod'), doc('source_added'), 'state:new');

-- Numbers compare by value, and a config counts for being set even to null.
SELECT prod, pr, names('state:modified',
                       manifest(node('model.shop.a', more => jsonb_build_object('unrendered_config', pr))),
                       manifest(node('model.shop.a', more => jsonb_build_object('unrendered_config', prod))))
FROM (VALUES ('{"lookback": 1}'::jsonb, '{"lookback": 1.0}'::jsonb), ('{"lookback": 1}', '{"lookback": "1"}'),
             ('{}', '{"unique_key": null}'), ('{}', '{"alias": null}'), ('{"meta": {}}', '{"meta": []}'),
             ('{"meta": {"a": [1, 2]}}', '{"meta": {"a": [2, 1]}}'), ('{"meta": {"a": 1}}', '{"meta": {"b": 1}}'))
     AS configs (prod, pr);

-- A macro counts through a cycle of macros, and when it is removed.
CREATE TEMP VIEW macros AS SELECT manifest(
    node('model.shop.caller', more => '{"depends_on": {"macros": ["macro.shop.a"]}}'), node('model.shop.bystander'),
    node('macro.shop.a', more => '{"macro_sql": "a", "depends_on": {"macros": ["macro.shop.b", "macro.shop.gone"]}}'),
    node('macro.shop.b', more => '{"macro_sql": "b", "depends_on": {"macros": ["macro.shop.a", "macro.shop.c"]}}'),
    node('macro.shop.c', more => '{"macro_sql": "c"}')) AS doc;
SELECT names('state:modified.macros', doc, doc) AS unchanged,
       names('state:modified.macros', edited(doc, 'macro.shop.c', '{macro_sql}', '"d"'), doc) AS edited,
       names('state:modified.macros', doc #- '{macros,macro.shop.c}', doc) AS removed
FROM macros;

-- One instant with two offsets is one date, under any settings.
SET TimeZone = 'Asia/Tokyo';
SET DateStyle = 'German, DMY';
SELECT date, names('state:modified', edited(doc('no_change'), 'model.shop.dim_customers.v1', '{deprecation_date}', to_jsonb(date)))
FROM unnest('{2020-01-01T01:00:00+01:00, 2020-01-01T00:00:00, 2020-01-01, 2020-01-01T00:00:01Z}'::text[]) AS date;
