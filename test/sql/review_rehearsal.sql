-- What the review makes of a rehearsed deploy.  The first column is the kind that it should find, or "-".
\i test/review.psql
CREATE TABLE orders AS SELECT i AS id, i * 10 AS amount FROM generate_series(1, 9) AS i;
\set two 'select id, amount from review.orders'
\set equal 'select id, amount + 0 as amount from review.orders'
\set three 'select id, amount, 1 as one from review.orders'
\set incremental '{"materialized": "incremental"}'
\set forbidden '{"materialized": "incremental", "full_refresh": false}'
\set as_before '{"id": "integer", "amount": "integer"}'

CREATE FUNCTION columns_of(relation regclass) RETURNS jsonb
RETURN (SELECT jsonb_object_agg(attname, format_type(atttypid, atttypmod)) FROM pg_attribute WHERE attrelid = relation AND attnum > 0);
CREATE FUNCTION rendered(side text, parts jsonb, env jsonb DEFAULT '{}') RETURNS jsonb
RETURN jsonb_set(jsonb_set(project('prod', parts), '{metadata,invocation_id}', to_jsonb(side)), '{metadata,env}',
                 '{"dbt_state.rendered_as": "prod", "dbt_state.vars": "recorded"}' || env);

-- Model m goes from one SQL to another, and everything is accepted.  By default the rehearsal went well.
CREATE FUNCTION rehearsed(old_sql text, new_sql text, seen jsonb DEFAULT '{}', runs jsonb DEFAULT '{}',
                          config jsonb DEFAULT :'incremental', new_config jsonb DEFAULT '{}', env jsonb DEFAULT '{}',
                          in_prod text DEFAULT NULL) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    new jsonb := compiled('m', new_sql, config || new_config);
BEGIN
    CALL fill('m', coalesce(in_prod, old_sql), new_sql);
    seen := jsonb_build_object('columns_in_prod', columns_of('prod.m'), 'fresh_columns', columns_of('ci.m'),
                               'deployed_columns', columns_of('ci.m'), 'was_kept', true) || seen;
    runs := jsonb_build_object('first_run', run(), 'second_run', run(), 'nodes', jsonb_build_object('model.p.m', seen)) || runs;
    RETURN dbt_state_review(rendered('prod', compiled('m', old_sql, config)),
                            rendered('ci', new, env) || jsonb_build_object('built', project('ci', new), 'rehearsal', runs),
                            run_results => run(args => '{"full_refresh": true}'), accept => 'm');
END $$;

-- Only the findings on the deploy.
CREATE FUNCTION on_deploy(review jsonb) RETURNS text
RETURN brief(jsonb_build_object('findings', jsonb_path_query_array(review,
    '$.findings[*] ? (!(@.kind like_regex "^(data_|incremental_branch|rows_left_out|model_|not_run|no_evidence)"))')));
CREATE FUNCTION failing(which text, id text DEFAULT 'm') RETURNS jsonb
RETURN jsonb_build_object(which, run(outcome(id, 'error', more => '{"message": "Database Error\n  column \"x\" does not exist"}')));

SELECT '-', on_deploy(rehearsed(:'two', :'equal'));
SELECT 'old_rows_kept', on_deploy(rehearsed(:'two', :'three'));

-- The deploy fails.
SELECT 'needs_refresh', on_deploy(rehearsed(:'two', :'equal', runs => failing('first_run')));
SELECT 'node_failed', on_deploy(rehearsed(:'two', :'equal', runs => failing('first_run') || failing('second_run')));
SELECT 'node_failed', on_deploy(rehearsed(:'two', :'equal', runs => failing('first_run') || '{"second_run": null}', config => :'forbidden'));
SELECT 'node_failed', on_deploy(rehearsed(:'two', :'equal', runs => failing('second_run')));
SELECT want, on_deploy(rehearsed(:'two', :'equal', seen, failing('test_run', 'test.p.t'), config))
FROM (VALUES ('needs_refresh', :'incremental'::jsonb), ('node_failed', :'forbidden')) AS configs (want, config),
     (VALUES ('{"uncastable_columns": ["amount"]}'::jsonb), ('{"tests": ["test.p.t"]}')) AS cases (seen);

-- The change never arrives.
SELECT want, on_deploy(rehearsed(:'two', sql, jsonb_build_object('deployed_columns', :'as_before'::jsonb), config => config))
FROM (VALUES ('needs_refresh', :'incremental'::jsonb), ('change_ignored', :'forbidden')) AS configs (want, config),
     (VALUES (:'three'), ('select id, amount::bigint from review.orders')) AS cases (sql);
SELECT 'needs_refresh', on_deploy(rehearsed(:'two', :'equal', config => '{"materialized": "materialized_view"}'));
SELECT '-', on_deploy(rehearsed(:'two', :'two' || ' -- a comment', config => '{"materialized": "materialized_view"}'));

-- Production has lacked that column all along.
SELECT 'no needs_refresh', on_deploy(rehearsed(:'three', replace(:'three', 'id,', 'id + 0 as id,'),
                                               jsonb_build_object('deployed_columns', :'as_before'::jsonb), in_prod => :'two'));

-- History.
SELECT 'history_lost', on_deploy(rehearsed(:'two', 'select id from review.orders'));
SELECT 'history_lost', on_deploy(rehearsed(:'two', 'select id, amount::text from review.orders'));
SELECT 'no history_lost', on_deploy(rehearsed('select ''a''::varchar(1) as v', 'select ''a''::text as v'));
SELECT want, on_deploy(rehearsed(:'two', :'two', '{"was_kept": false}', new_config => '{"meta": {"dbt_state": {"refresh": "now"}}}',
                                 env => '{"dbt_state.refresh.model.p.m": "owed"}', in_prod => in_prod))
FROM (VALUES ('refreshed', :'two'), ('history_lost', :'two' || ' union all values (-1, 0), (-2, 0)')) AS cases (want, in_prod);
SELECT 'history_lost', on_deploy(rehearsed(:'two', :'two', seen, new_config => '{"materialized": "table"}',
                                           in_prod => :'two' || ' union all values (-1, 0)'))
FROM (VALUES ('{"was_kept": false}'::jsonb), ('{"was_kept": true}')) AS cases (seen);

-- Views, repeated rows, and a relation that got no stand-in.
SELECT 'view_dropped', on_deploy(rehearsed(:'two', :'equal', '{"dropped_views": ["bi.a", "bi.b"]}'));
SELECT 'rows_repeated', on_deploy(rehearsed(:'two', :'two', '{"repeated_rows": 9}', config => '{}', new_config => :'incremental'));
SELECT '-', on_deploy(rehearsed(:'two', :'equal', '{"repeated_rows": 9}'));
SELECT 'rows_repeated', on_deploy(rehearsed(:'two', :'two', '{"repeated_rows": 9}', config => '{"materialized": "own"}', new_config => :'incremental'));
SELECT want, on_deploy(rehearsed(:'two', sql, '{"obstacle": "it is partitioned", "was_kept": false}'))
FROM (VALUES ('-', :'equal'), ('not_rehearsed', :'three')) AS cases (want, sql);

-- The line to add keeps the options that it would hide, and the report has a plan.
SELECT substring(dbt_state_render(rehearsed(:'two', :'equal', runs => failing('first_run'),
    config => '{"materialized": "incremental", "meta": {"owner": "x", "dbt_state": {"key": ["id"], "window": null}}}')) FROM '### To mend.*\n```\n');
SELECT substring(dbt_state_render(rehearsed(:'two', :'three', '{"dropped_views": ["bi.a"]}')) FROM '### The deploy\n\n(?:- [^\n]*\n)*');
SELECT 'no plan', dbt_state_render(rehearsed(:'two', :'equal')) !~ 'The deploy';

-- A malformed rehearsal.
\set VERBOSITY terse
SELECT rehearsed(:'two', :'equal', '{"was_kept": 1}');
SELECT rehearsed(:'two', :'equal', '{"fresh_columns": {"id": 1}}');
SELECT rehearsed(:'two', :'equal', runs => '{"nodes": {"model.p.other": {}}}');
SELECT rehearsed(:'two', :'equal', runs => '{"first_run": {}}');
\set VERBOSITY default

-- Equal SQL does not spare the other checks.
CREATE FUNCTION unbuilt(prod jsonb, pr jsonb) RETURNS text
RETURN on_deploy(dbt_state_review(rendered('prod', prod), rendered('ci', pr)));
CALL fill('m', :'two', :'two');
CALL fill('twin', :'two', :'two');
SELECT want, unbuilt(compiled('m', :'two', '{"grants": {"select": ["regress_gone"]}}'), compiled('m', :'two', jsonb_build_object('grants', grants::jsonb)))
FROM (VALUES ('-', '{"select": ["regress_gone", "PG_MONITOR", "\"pg_monitor\", Public"]}'), ('broken', '{"select": ["\"PG_MONITOR\""]}'),
             ('broken', '{"select": "pg_monitor, regress_nobody"}'), ('broken', '{"selct": ["pg_monitor"]}')) AS cases (want, grants);

SELECT compiled('m', :'two') || compiled('twin', 'select id, amount from <side>.m', parents => '{m}') AS above,
       compiled('reader', 'select id from <side>.m', parents => '{m}') AS with_ref,
       compiled('reader', 'select id from prod.m') AS by_name \gset
SELECT want, unbuilt(:'above'::jsonb || prod, :'above'::jsonb || pr) FROM (VALUES
    ('missing_ref', :'with_ref'::jsonb, :'by_name'::jsonb),
    ('-', :'by_name', compiled('reader', 'select id  from prod.m')),
    ('-', :'with_ref', compiled('reader', 'select id from prod.m', parents => '{twin}'))) AS cases (want, prod, pr);

SELECT part('unit_test.p.u', parents => '{reader}') AS unit_test \gset
SELECT want, (SELECT string_agg(detail, ', ') FROM dbt_state_impact(rendered('prod', :'above'::jsonb || :'with_ref' || test),
                                                                    rendered('ci', :'above'::jsonb || :'with_ref' || test || edit))
              WHERE unique_id = 'model.p.reader')
FROM (VALUES ('must run', :'unit_test'::jsonb), ('-', '{}')) AS tests (want, test),
     (VALUES (compiled('reader', 'select id from <side>.twin', parents => '{twin}')),
             (compiled('m', 'select id, amount as price from review.orders'))) AS edits (edit);
\i test/review_end.psql
