-- What blocks a review beside the data, and what accept clears.
\i test/review.psql
CALL fill('m', 'SELECT 1 AS id', 'SELECT 1 AS id');
CALL fill('child', 'SELECT 1 AS id', 'SELECT 1 AS id');
CREATE TABLE ci.renamed AS TABLE ci.m;
\set ephemeral '{"materialized": "ephemeral"}'
\set incremental '{"materialized": "incremental"}'

-- Each case twice: as it is, and with every node accepted.
CREATE FUNCTION twice(prod jsonb, pr jsonb, runs jsonb DEFAULT run(), selector text DEFAULT 'state:impacted', exclude text DEFAULT NULL)
RETURNS text LANGUAGE sql AS $$
    SELECT assessed(prod, pr, runs, NULL, selector, exclude) || E'\n    ' || split_part(assessed(prod, pr, runs, 'fqn:*', selector, exclude), ' | ', 1)
$$;
SELECT 'nothing', twice(part('m'), part('m'), NULL);
-- Expected: pass, pass
SELECT 'added', twice('{}', part('m'));
-- Expected: block, pass
SELECT 'added, and not built', twice('{}', part('m'), NULL);
-- Expected: block, block
SELECT 'added, and not selected', twice('{}', part('m'), exclude => 'm');
-- Expected: block, block
SELECT 'removed', twice(part('m'), '{}', NULL);
-- Expected: block, pass
SELECT 'an ephemeral model is added and removed', twice(part('a', config => :'ephemeral'), part('b', config => :'ephemeral'), NULL);
-- Expected: pass, pass
SELECT 'turns ephemeral', twice(part('m'), part('m', config => :'ephemeral'), NULL);
-- Expected: block, pass
SELECT 'was ephemeral', twice(part('m', config => :'ephemeral'), part('m'));
-- Expected: block, pass
SELECT 'another alias', twice(part('m'), part('m', config => '{"alias": "renamed"}', more => '{"alias": "renamed", "relation_name": null}'));
-- Expected: block, pass
SELECT 'an alias that only the rendered config has', twice(part('m', 'a'), part('m', $$a {{ config(alias='renamed') }}$$,
    more => '{"alias": "renamed", "relation_name": null, "config": {"materialized": "table", "alias": "renamed"}}'));
-- Expected: block, pass
SELECT 'the same alias, spelt out', twice(part('m'), part('m', config => '{"alias": "m"}'));
-- Expected: pass, pass
SELECT 'a naming macro', twice(part('m') || macro('generate_schema_name', 'a'), part('m') || macro('generate_schema_name', 'b'));
-- Expected: block, pass
SELECT 'changed, and not selected', twice(part('m', 'old'), part('m', 'new'), exclude => 'm');
-- Expected: block, block
SELECT 'a new test that was not run', twice(part('m'), part('m') || part('test.p.t'), NULL);
-- Expected: pass, pass

SELECT 'a default selector', brief(dbt_state_review(project('prod', part('m') || part('child')), project('ci', part('m') || part('child'))
    || jsonb_build_object('selectors', jsonb_build_object('s', jsonb_build_object('name', 's', 'default', is_default, 'definition', 'm')))))
FROM unnest('{true,false}'::bool[]) AS is_default;
-- Expected: block, pass

-- What no comparison can judge.
SELECT 'an incremental branch', twice(part('m', 'select 1 {% if is_incremental() %} where a {% endif %}', :'incremental'),
                                      part('m', 'select 1 {% if is_incremental() %} where b {% endif %}', :'incremental'));
-- Expected: block, pass
SELECT 'beside that branch', twice(part('m', 'select 1 {% if is_incremental() %} where a {% endif %}', :'incremental'),
                                    part('m', 'select 01 {% if is_incremental() %} where a {% endif %}', :'incremental'));
-- Expected: block, pass
SELECT 'a macro in that branch', twice(part('m', 'select 1 {% if is_incremental() %} where {{ f() }} {% endif %}', :'incremental') || macro('f', 'a'),
                                       part('m', 'select 1 {% if is_incremental() %} where {{ f() }} {% endif %}', :'incremental') || macro('f', 'b'));
-- Expected: block, pass
SELECT 'a branch for prod', twice(part('m', $$select 1 {% if target.name == 'prod' %} * 1 {% endif %}$$),
                                  part('m', $$select 1 {% if target.name == 'prod' %} * 100 {% endif %}$$));
-- Expected: block, pass
SELECT 'a hook', twice(part('operation.p.p-on-run-end-0', 'a'), part('operation.p.p-on-run-end-0', 'b'), NULL);
-- Expected: block, pass
SELECT 'a hook goes', twice(part('operation.p.p-on-run-end-0', 'a'), '{}', NULL);
-- Expected: block, pass
SELECT 'its macro', twice(part('operation.p.p-on-run-end-0', '{{ f() }}') || macro('f', 'a'), part('operation.p.p-on-run-end-0', '{{ f() }}') || macro('f', 'b'), NULL);
-- Expected: block, pass
SELECT 'an untouched hook', twice(part('operation.p.p-on-run-end-0', 'a') || part('m', 'old'), part('operation.p.p-on-run-end-0', 'a') || part('m', 'new'));
-- Expected: pass, pass

-- Vars block once for the project, until digests, compiled SQL or the word "vars" settle them.
\set reader 'select {{ var(''n'') }}'
SELECT accept, assessed(part('m', :'reader') || part('child', :'reader'), part('m', :'reader') || part('child', :'reader'), NULL, accept)
FROM unnest(ARRAY[NULL, 'fqn:*', 'vars']) AS accept;
-- Expected: block, block, pass
SELECT brief(dbt_state_review(jsonb_set(project('prod', part('m', :'reader')), '{metadata,env}', '{"dbt_state.vars": "recorded", "dbt_state.var.n": "1"}'),
                              jsonb_set(project('ci', part('m', :'reader')), '{metadata,env}', jsonb_build_object('dbt_state.vars', 'recorded', 'dbt_state.var.n', digest))))
FROM unnest('{1,2}'::text[]) AS digest;
-- Expected: pass, block

-- So do the project's flags, if both sides have a digest of them.
SELECT digest, accept, brief(dbt_state_review(jsonb_set(project('prod', part('m')), '{metadata,env}', '{"dbt_state.flags": "1"}'),
    jsonb_set(project('ci', part('m')), '{metadata,env}', jsonb_build_object('dbt_state.flags', digest)), accept => accept))
FROM (VALUES ('1', NULL), ('2', 'vars'), ('2', 'flags')) AS cases (digest, accept);
-- Expected: pass, block, pass

-- A large seed has no checksum.
CREATE VIEW seed AS SELECT part('seed.p.m', '', more => '{"checksum": {"name": "path", "checksum": "m.csv"}}') AS large;
SELECT 'not built', twice(large, large, NULL) FROM seed;
-- Expected: block, pass
SELECT 'not selected', twice(large, large, NULL, 'state:modified') FROM seed;
-- Expected: block, pass
SELECT 'excluded', twice(large, large, NULL, exclude => 'm') FROM seed;
-- Expected: pass, pass
SELECT 'built', twice(large, large, built('seed.p.m')) FROM seed;
-- Expected: pass, pass

-- A model below a change needs no build while its parent is the same.  Below a difference it does.
CREATE FUNCTION pair(code text) RETURNS jsonb RETURN part('m', code, more => '{"tags": ["money"]}') || part('child', parents => '{m}');
SELECT assessed(pair('old'), pair('new'));
-- Expected: pass
UPDATE ci.m SET id = 2;
SELECT accept, assessed(pair('old'), pair('new'), accept => accept) FROM unnest(ARRAY[NULL, 'm', 'm+']) AS accept;
-- Expected: block, block, pass

-- The ways to spell accept.  The pull request changes m and child, and removes gone.
UPDATE ci.child SET id = 2;
SELECT accept, assessed(pair('old') || part('gone'), pair('new'), built('m', 'child'), accept, 'm+')
FROM unnest(ARRAY['tag:money', 'gone', 'state:modified', 'state:modified+', 'model.p.m model.p.gone', E'model.p.m,model.p.child,\r\nmodel.p.gone\n',
                  'vars model.p.gone m+']) AS accept;
-- Expected: 3 x block, pass, block, pass, pass
SET client_min_messages = notice;
SELECT assessed(part('m', 'old'), part('m', 'new'), accept => 'typo');
-- Expected: block
SELECT failure(format('SELECT edit_assessed(accept => %L)', accept)) FROM unnest(ARRAY['', ' ', 'tagg:x']) AS accept;

-- The document.  Its models are the rows of dbt_state_compare, and the report is its rendering.
CREATE VIEW example AS SELECT project('prod', pair('old')) AS prod, project('ci', pair('new')) AS pr, built('m', 'child') AS runs;
CREATE VIEW reviewed AS SELECT dbt_state_review(prod, pr, 'm+', sample => 20, run_results => runs) AS review FROM example;
SELECT ARRAY(SELECT jsonb_object_keys(review) ORDER BY 1), review -> 'passed', jsonb_pretty(review #> '{findings,0}') FROM reviewed;
SELECT review -> 'models' @> (SELECT jsonb_agg(c) FROM dbt_state_compare(prod, pr, 'm+', run_results => runs) AS c),
       dbt_state_render(review) = dbt_state_report(prod, pr, 'm+', sample => 20, run_results => runs)
FROM reviewed, example;

-- A job adds what it found outside the review.
CREATE VIEW clean AS SELECT dbt_state_review(project('prod', part('m')), project('ci', part('m'))) AS review;
SELECT brief(dbt_state_amend_review(review, jsonb_build_array(jsonb_build_object('kind', kind, 'unique_id', 'model.p.m', 'detail', 'so'))))
FROM clean, unnest('{step_failed, deferral_problem, audit_error, audit_warning}'::text[]) AS kind;
-- Expected: 3 x block, pass
SELECT brief(dbt_state_amend_review(review, run_results => run(outcome(status => status)))) FROM clean, unnest('{success, error}'::text[]) AS status;
-- Expected: pass, block
SELECT dbt_state_amend_review(review) = review FROM reviewed;
SELECT dbt_state_render(dbt_state_amend_review('{}', '[{"kind": "step_failed", "detail": "dbt compile exited with 2"}]'));
-- Expected: block

SELECT failure(format('SELECT %s FROM clean', call)) FROM unnest(ARRAY[
    $$dbt_state_review(NULL, project('ci', '{}'))$$, $$dbt_state_review(project('prod', '{}'), '{}')$$,
    $$dbt_state_review(project('prod', '{}'), project('ci', '{}'), '')$$,
    $$dbt_state_render(NULL)$$, $$dbt_state_render('{}')$$, $$dbt_state_render('[]')$$, $$dbt_state_render(review || '{"verdict": "fine"}')$$,
    $$dbt_state_amend_review(NULL)$$, $$dbt_state_amend_review('{}')$$, $$dbt_state_amend_review('1')$$, $$dbt_state_amend_review(review, '{}')$$,
    $$dbt_state_amend_review(review, '[{"kind": "data_moved", "detail": ""}]')$$]) AS call;
\i test/review_end.psql
