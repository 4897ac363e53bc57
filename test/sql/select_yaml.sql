-- The selectors of selectors.yml.
\pset format unaligned
\pset fieldsep '  ->  '
\pset tuples_only

CREATE FUNCTION pg_temp.defining(definitions jsonb) RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_set(doc('pr'), '{selectors}', jsonb_object_agg(key, jsonb_build_object('name', key, 'definition', value)))
    FROM jsonb_each(definitions)
$$;

SELECT definition, names('selector:s', pg_temp.defining(jsonb_build_object('s', definition)))
FROM jsonb_array_elements('[
    "1+fct_events",
    {"tag": "schedule/hourly"},
    {"method": "config.meta.pii", "value": true},
    {"intersection": [{"method": "config.lookback", "value": 1}, "resource_type:seed"]},
    {"method": "fqn", "value": "fct_events", "parents": true, "parents_depth": 1},
    {"method": "fqn", "value": "fct_events", "parents": true, "parents_depth": 0},
    {"method": "fqn", "value": "fct_events", "parents": true, "parents_depth": "0"},
    {"method": "fqn", "value": "fct_events", "parents_depth": 1},
    {"method": "fqn", "value": "stg_events", "childrens_parents": true},
    {"method": "fqn", "value": "stg_payments", "indirect_selection": "eager"},
    {"method": "fqn", "value": "fct_events", "parents": true, "exclude": ["source:*"]},
    {"union": ["returns", {"exclude": ["stg_events", "stg_orders"]}, "+fct_events"]},
    {"union": []}
]') AS definition;

-- Rows keep their explanation through a reference.
SELECT name, selected_as, via, depth FROM dbt_state_select(doc('prod'), doc('pr'), 'selector:slim_ci') ORDER BY depth, 1;

-- The default selector applies with neither a selector nor an exclude.
CREATE TEMP VIEW with_default AS SELECT jsonb_set(doc('pr'), '{selectors,shorthand,default}', 'true') AS doc;
SELECT (SELECT count(*) FROM dbt_state_select(NULL, doc, NULL)) AS by_default,
       (SELECT count(*) FROM dbt_state_select(NULL, doc, 'selector:shorthand')) AS by_name,
       (SELECT count(*) FROM dbt_state_select(NULL, doc, NULL, 'returns')) AS with_exclude
FROM with_default;
SELECT count(*) FROM with_default, dbt_state_select(NULL, jsonb_set(doc, '{metadata,dbt_version}', '"1.11.2"'), NULL);

-- Each of 40 selectors refers twice to the one before: a trillion paths, each selector evaluated once.
SELECT names('selector:s40', pg_temp.defining(jsonb_object_agg('s' || i, CASE WHEN i = 0 THEN '"returns"'
    ELSE jsonb_build_object('union', ARRAY['selector:s' || i - 1, 'selector:s' || i - 1]) END)))
FROM generate_series(0, 40) AS i;

SELECT failure(format('SELECT names(%L, %L)', 'selector:s', pg_temp.defining(definitions)))
FROM jsonb_array_elements('[
    {"s": "selector:s"},
    {"s": {"union": ["selector:t"]}, "t": {"method": "fqn", "value": "*", "exclude": ["selector:*"]}},
    {"s": "selector:nightlyy", "nightly": "returns"},
    {"s": 5},
    {"s": {"union": "returns"}},
    {"s": {"union": [7]}},
    {"s": {"union": [{"exclude": ["a"]}, {"exclude": ["b"]}]}},
    {"s": {"tags": "nightly"}},
    {"s": {"method": "tag", "parents": true}},
    {"s": {"method": "tag", "value": ["a"]}},
    {"s": {"method": "tag", "value": "a", "parents": true, "parents_depth": "two"}},
    {"s": {"method": "tag", "value": "a", "children": true, "childrens_parents": true}},
    {"s": {"method": "tag", "value": "a", "indirect_selection": "careful"}}
]') AS definitions;

-- Nesting, within one definition and through references.
SELECT depth, failure(format('SELECT names(%L, %L)', 'selector:s', pg_temp.defining(
    ('{"s": ' || repeat('{"union": [', depth) || '"returns"' || repeat(']}', depth) || '}')::jsonb)))
FROM unnest('{99,100}'::int[]) AS depth;
SELECT failure(format('SELECT names(%L, %L)', 'selector:s0', pg_temp.defining(jsonb_object_agg('s' || i, 'selector:s' || i + 1))))
FROM generate_series(0, 200) AS i;
