-- Bad input raises 22023, and says what is wrong.
\pset tuples_only
\pset format unaligned

-- Arguments.
SELECT failure(format('SELECT dbt_state_select(%s)', arguments)) FROM unnest(ARRAY[
    $$doc('prod'), NULL$$,
    $$NULL, doc('pr')$$,
    $$NULL, doc('pr'), 'returns', 'state:new'$$,
    $$'null', doc('pr')$$,
    $$doc('prod'), '[]'$$,
    $$doc('prod'), '7'$$,
    $$doc('prod'), to_jsonb(doc('pr')::text)$$,
    $$'{}', doc('pr')$$,
    $$doc('run_results'), doc('pr')$$,
    $$doc('prod'), doc('pr_sources')$$,
    $$doc('prod'), doc('pr'), run_results => doc('pr')$$,
    $$doc('prod'), doc('pr'), prod_sources => doc('run_results')$$,
    $$doc('prod'), doc('pr'), 'result:error'$$,
    $$doc('prod'), doc('pr'), 'source_status:fresher', pr_sources => doc('pr_sources')$$,
    $$doc('prod'), doc('pr'), 'source_status:fresher', prod_sources => doc('prod_sources')$$,
    $$doc('prod'), doc('pr'), resource_types => '{}'$$,
    $$doc('prod'), doc('pr'), resource_types => '{models}'$$,
    $$doc('prod'), doc('pr'), resource_types => '{model,NULL}'$$,
    $$doc('prod'), doc('pr'), indirect_selection => NULL$$,
    $$doc('prod'), doc('pr'), indirect_selection => 'none'$$,
    $$doc('prod'), doc('pr'), on_breaking_change => NULL$$,
    $$doc('prod'), doc('pr'), on_breaking_change => 'warning'$$,
    $$doc('prod'), doc('pr'), repeat('a ', 65537)$$,
    $$doc('prod'), doc('pr'), exclude => repeat('a', 131073)$$
]) AS arguments;

-- Selectors.
SELECT failure(format('SELECT names(%L)', selector)) FROM unnest(ARRAY[
    '', E' \n', 'stat:modified', 'State:modified', 'nope:x', 'state:modifed+', 'state:modified.config', 'state:',
    'state: modified', 'state:modified +', '@', '@returns+', '@returns+0', 'returns, stg_orders', 'a,,b',
    '"state:modified+"', '--select returns', 'config.meta.my-key:x', 'config:table', 'version:newest', 'test_type:other',
    'resource_type:table', 'source:a.b.c.d', 'exposure:a.b.c', 'path:/home/models', 'selector:missing'
]) AS selector;

-- Documents with a part missing or of the wrong type.
SELECT failure(format('SELECT names(%L, patched(doc(%L), %L))', 'state:modified+ path:models', 'pr', jsonb_build_array(step)))
FROM jsonb_array_elements('[
    [["metadata"], 1],
    [["metadata", "dbt_schema_version"], "https://schemas.getdbt.com/dbt/manifest/v13.json"],
    [["metadata", "dbt_schema_version"], "https://schemas.getdbt.com/dbt/manifest/v6.json"],
    [["metadata", "dbt_schema_version"], "https://schemas.getdbt.com/dbt/catalog/v1.json"],
    [["metadata", "dbt_schema_version"], "other"],
    [["metadata", "dbt_version"]],
    [["metadata", "dbt_version"], "latest"],
    [["nodes"]],
    [["nodes"], null],
    [["sources"], []],
    [["selectors"], "none"],
    [["disabled", "model.shop.retired"], {}],
    [["sources", "model.shop.returns"], {"resource_type": "source"}],
    [["nodes", "model.shop.returns"], null],
    [["nodes", "model.shop.returns", "resource_type"]],
    [["nodes", "model.shop.returns", "resource_type"], "source"],
    [["nodes", "model.shop.returns", "raw_code"], 1],
    [["nodes", "model.shop.returns", "tags"], {}],
    [["nodes", "model.shop.returns", "fqn"]],
    [["nodes", "model.shop.returns", "fqn"], ["shop", 1]],
    [["nodes", "model.shop.returns", "config", "enabled"], "yes"],
    [["nodes", "model.shop.returns", "depends_on", "nodes"], "model.shop.fct_orders"],
    [["nodes", "model.shop.returns", "depends_on", "nodes"], [null]],
    [["nodes", "model.shop.returns", "depends_on", "macros"], [null]],
    [["nodes", "model.shop.fct_orders", "columns", "status"], "text"],
    [["nodes", "model.shop.fct_orders", "columns", "status", "description"], false],
    [["nodes", "model.shop.dim_customers.v1", "deprecation_date"], "tomorrow"],
    [["nodes", "seed.shop.country_codes", "checksum"], "abc"],
    [["macros", "macro.shop.round_money"], "select"],
    [["macros", "macro.shop.round_money", "macro_sql"], []],
    [["macros", "macro.shop.round_money", "depends_on", "macros"], [1]]
]') AS step;

SELECT failure(format('SELECT dbt_state_select(NULL, doc(%L), NULL, pr_sources => patched(doc(%L), %L))',
                      'pr', 'pr_sources', jsonb_build_array(step)))
FROM jsonb_array_elements('[
    [["results"]],
    [["results"], [1]],
    [["results"], [{"status": "pass"}]],
    [["results"], [{"unique_id": "source.shop.app.orders"}]],
    [["results"], [{"unique_id": "source.shop.app.orders", "status": "pass", "max_loaded_at": "2026-13-01"}]]
]') AS step;
