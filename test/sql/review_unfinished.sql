-- A deploy that did not finish leaves a record in the store, by which its nodes count as changed.
\i test/review.psql
CREATE FUNCTION nodes() RETURNS jsonb
RETURN compiled('m', 'select 1 as id') || compiled('child', 'select id from <side>.m', parents => '{m}') || compiled('other', 'select 1 as id')
       || compiled('events', 'select 1 as id', '{"materialized": "incremental"}');
CREATE VIEW sides AS SELECT dbt_state_artifact('unfinished') AS prod, project('ci', nodes()) AS pr;
CREATE FUNCTION impacted(selector text DEFAULT 'state:impacted') RETURNS text
RETURN (SELECT coalesce(string_agg(name || reasons::text, ', '), '-') FROM sides, dbt_state_select(prod, pr, selector));
SELECT FROM dbt_state_save('unfinished', project('prod', nodes()));
SELECT '-', impacted();

SELECT FROM dbt_state_set_pending('unfinished', '{"nodes": {"model.p.m": "a digest", "model.p.gone": null}, "schemas": ["prod"]}');
SELECT 'm', impacted();
SELECT 'child and m', impacted('state:affected');
SELECT 'dbt''s own answer stays', impacted('state:modified');
SELECT dbt_state_artifact('unfinished', 'pending') - 'recorded_at';
SELECT 'as it was saved', dbt_state_artifact('unfinished', as_of => 'infinity') = project('prod', nodes());

-- Its table is compared with prod's.  No rerun can excuse a difference, since prod's SQL is not known.
CALL fill('m', 'SELECT 100 AS id', 'SELECT 1 AS id');
CALL fill('child', 'TABLE prod.m', 'TABLE ci.m');
CREATE VIEW reviewed AS
SELECT accept, brief(dbt_state_review(prod, pr, 'state:affected', run_results => built('m', 'child', 'events'), rerun => true, accept => accept))
FROM sides, unnest(ARRAY[NULL, 'events']) AS accept;
SELECT 'differs', brief FROM reviewed WHERE accept IS NULL;
-- Expected: block
SELECT 'unchecked', brief(dbt_state_review_preview(prod, pr)) FROM sides;
-- Expected: block
UPDATE prod.m SET id = 1;
UPDATE prod.child SET id = 1;
SELECT 'passes', brief FROM reviewed WHERE accept IS NULL;
-- Expected: pass

-- A model that keeps its rows is unchecked even if it is equal.
SELECT FROM dbt_state_set_pending('unfinished', '{"nodes": {"model.p.events": null}}');
CALL fill('events', 'SELECT 1 AS id', 'SELECT 1 AS id');
TABLE reviewed;
-- Expected: block, pass

-- The same record is stored once, and pruning keeps the newest.
SELECT FROM dbt_state_set_pending('unfinished', '{"nodes": {"model.p.events": null}}');
SELECT 2, count(*) FROM dbt_state_artifacts WHERE environment = 'unfinished' AND kind = 'pending';
SELECT 1, dbt_state_prune('unfinished', 1);
SELECT 'events', impacted();

-- Only a manifest clears it, even the one that is there already and even with its marks.
SELECT FROM dbt_state_save('unfinished', run());
SELECT 'events', impacted();
SELECT FROM dbt_state_save('unfinished', dbt_state_artifact('unfinished'));
SELECT '-', impacted();

SELECT failure('SELECT dbt_state_set_pending(' || arguments || ')') FROM unnest(ARRAY[
    $$NULL, '{}'$$, $$' ', '{}'$$, $$'e', NULL$$, $$'e', '[]'$$, $$'e', '{"nodes": []}'$$, $$'e', '{"node": {}}'$$]) AS arguments;
DELETE FROM dbt_state_artifacts WHERE environment = 'unfinished';
\i test/review_end.psql
