-- dbt_state_report.  The docs hold the report of the example as it is.
SELECT doc('no_change') AS unchanged, doc('body_comment_only') AS commented, doc('versioned_column_removed') AS breaking,
       doc('metric_measure') AS metric, doc('prod') -> 'metadata' || '{"invocation_id": null}' AS metadata \gset
\i test/shop.psql
SET client_min_messages = error;
\pset format unaligned
\pset tuples_only on

-- The verdicts.
SELECT dbt_state_report(:'prod', :'unchanged');
SELECT dbt_state_report(:'prod', :'prod');
SELECT dbt_state_report(:'prod', :'metric');
SELECT split_part(dbt_state_report(:'prod', :'commented'), E'\n', 1);
CREATE TABLE ci_pr_1.stg_orders AS TABLE analytics.stg_orders;
SELECT split_part(dbt_state_report(:'prod', :'commented'), E'\n', 1);
SELECT split_part(dbt_state_report(:'prod', :'commented', exclude => 'stg_orders'), E'\n', 1);
SELECT split_part(dbt_state_report(:'prod', :'unchanged'::jsonb #- '{nodes,model.shop.legacy.orders}'), E'\n', 1);
SELECT split_part(dbt_state_report(:'prod', :'breaking'), '### Changed', 1);

-- Columns, the window, and what was not checked.  Rows appear only on request.
DELETE FROM ci_pr_1.fct_orders WHERE ordered_at NOT BETWEEN '2026-02-01' AND '2026-02-14';
ALTER TABLE ci_pr_1.fct_orders DROP status, ADD channel text, ALTER customer_id TYPE bigint;
INSERT INTO ci_pr_1.fct_orders SELECT * FROM ci_pr_1.fct_orders ORDER BY order_id LIMIT 1;
SELECT jsonb_set(:'pr', '{nodes,model.shop.fct_orders,config,meta}', '{"dbt_state": {"tolerance": 0.01}}') AS tolerant \gset
SELECT substring(dbt_state_report(:'prod', :'tolerant', 'fct_orders', sample => 1) FROM '### Data.*');
SELECT dbt_state_report(:'prod', :'tolerant', 'fct_orders') LIKE '%Sample%';

-- Names and values stay text.
CREATE FUNCTION project(schema text, code text, names text[], metadata jsonb DEFAULT :'metadata') RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_build_object('metadata', metadata, 'nodes', jsonb_object_agg('model.p.' || name, jsonb_build_object(
        'resource_type', 'model', 'name', name, 'schema', schema, 'alias', 't', 'raw_code', code,
        'config', '{"unique_key": "id"}'::jsonb,
        'depends_on', jsonb_build_object('nodes', ARRAY(SELECT 'model.p.' || unnest(names[greatest(1, n - 8):n - 1]))))))
    FROM unnest(names) WITH ORDINALITY AS u (name, n)
$$;
CREATE TABLE analytics.t AS SELECT 1 AS id, 'plain' AS "a|`b` @team";
CREATE TABLE ci_pr_1.t AS SELECT 1 AS id, E'<img src=x> | ``@all``\n# heading \\|' AS "a|`b` @team";
SELECT dbt_state_report(project('analytics', 'a', names), project('ci_pr_1', 'b', names), sample => 5)
FROM (SELECT ARRAY[E'x"]; click n1 | `y`\n```<b>@me _注文_']) AS hostile (names);

-- A change to 1,000 models stays within the limits of GitHub and Mermaid, and says what it left out.
SELECT length(report) BETWEEN 40000 AND 65536 AS fits, length(graph) < 50000 AS graph_fits,
       (SELECT count(*) FROM regexp_matches(graph, '-->', 'g')) AS edges,
       split_part(report, E'\n', 1), (SELECT string_agg(m[1], E'\n') FROM regexp_matches(report, '\n(\*[^\n]*left out[^\n]*)', 'g') AS m)
FROM (SELECT ARRAY(SELECT 'model_with_quite_a_long_name_' || generate_series(1, 1000))) AS many (names),
     dbt_state_report(project('analytics', 'a', names), project('ci_pr_1', 'b', names), sample => 20) AS report,
     substring(report FROM '```mermaid(.*?)```') AS graph;
\i test/shop_end.psql
