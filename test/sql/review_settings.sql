-- The same SQL means something else under other settings, so a review takes those that the baseline records.
\i test/review.psql
CREATE TABLE orders AS SELECT 1 AS id, timestamptz '2026-01-02 02:00Z' AS at;
CREATE SCHEMA regress_other;
CREATE TABLE regress_other.orders AS SELECT 2 AS id, now() AS at;

CREATE FUNCTION under(settings jsonb, manifest jsonb) RETURNS jsonb
RETURN jsonb_set(manifest, '{metadata,env}', (SELECT coalesce(jsonb_object_agg('dbt_state.setting.' || key, value), '{}') FROM jsonb_each(settings)));

-- Prod and CI have equal tables, whatever the two versions would give.
CREATE FUNCTION reviewed(prods jsonb, cis jsonb, old text, new text, rerun bool DEFAULT true, config jsonb DEFAULT '{}', accept text DEFAULT NULL)
RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CALL fill('m', new, new);
    RETURN brief(dbt_state_review(under(prods, project('prod', compiled('m', old, config))), under(cis, project('ci', compiled('m', new, config))),
                                  run_results => run(), rerun => rerun, accept => accept));
END $$;
\set utc '{"TimeZone": "UTC"}'
\set new_york '{"TimeZone": "America/New_York"}'
\set local_day 'select at::date as day from review.orders'
\set utc_day 'select (at at time zone ''UTC'')::date as day from review.orders'
\set same_day :local_day ' where id > 0'

SELECT 'passes', reviewed(:'utc', :'utc', :'local_day', :'utc_day', rerun => false);
-- Expected: pass
SELECT 'differs', reviewed(:'new_york', :'utc', :'local_day', :'utc_day');
-- Expected: block
SELECT 'passes', reviewed(:'new_york', :'utc', :'local_day', :'same_day');
-- Expected: pass
SELECT 'unchecked', reviewed(:'new_york', :'utc', :'local_day', :'same_day', rerun => false);
-- Expected: block
SELECT 'unchecked', reviewed(:'new_york', :'utc', :'local_day', :'same_day', config => '{"post-hook": [{"sql": "delete from {{ this }}"}]}');
-- Expected: block
SELECT 'accepted', reviewed(:'new_york', :'utc', :'local_day', :'same_day', rerun => false, accept => 'm');
-- Expected: pass
SELECT 'passes', reviewed(:'new_york', :'utc', :'local_day', :'local_day' || ' -- a comment', rerun => false);
-- Expected: pass

-- Where the pull request's manifest records none, the session's count.
SELECT 'passes', reviewed(:'utc', '{}', :'local_day', :'utc_day', rerun => false);
-- Expected: pass
SELECT 'unchecked', reviewed(:'new_york', '{}', :'local_day', :'utc_day', rerun => false);
-- Expected: block

-- Each setting reaches the analysis and the preview.  The first of each pair is the session's own.
CREATE FUNCTION previewed(settings jsonb, old text, new text) RETURNS text
RETURN (SELECT status FROM dbt_state_preview(under(settings, project('prod', compiled('m', old))), project('ci', compiled('m', new)), 'm'));
SET DateStyle = 'ISO, MDY';
SET IntervalStyle = 'postgres';
SELECT settings, previewed('{}', old, new), previewed(settings, old, new) FROM (VALUES
    ('{"DateStyle": "ISO, DMY"}'::jsonb, $$select date '01/02/2026' as v$$, $$select date '2026-01-02' as v$$),
    ('{"IntervalStyle": "iso_8601"}', $$select interval '1 day'::text as v$$, $$select '1 day'::text as v$$),
    ('{"extra_float_digits": "-10"}', $$select pi()::text as v$$, $$select '3.141592653589793'::text as v$$),
    ('{"transform_null_equals": "on"}', 'select id = null as v from review.orders', 'select id = null::int as v from review.orders'),
    ('{"search_path": "regress_other"}', 'select id from orders', 'select id from review.orders'),
    ('{"app.tenant": "7"}', $$select nullif(current_setting('app.tenant', true), '') as v$$, 'select null::text as v')) AS cases (settings, old, new);
SELECT effect FROM dbt_state_impact(under('{"search_path": "regress_other"}', project('prod', compiled('m', 'select id from orders'))),
                                    project('ci', compiled('m', 'select id from review.orders')));
SELECT parent_id FROM dbt_state_lineage(under('{"search_path": "regress_other"}', project('prod', compiled('m', 'select id from orders')))) WHERE column_name = 'id';

-- The session has its own settings again.
SELECT current_setting('TimeZone'), current_setting('search_path'), current_setting('DateStyle');

-- Targets often differ in their search_path.  That counts only for SQL that goes by it.
SELECT want, reviewed('{"search_path": "review"}', '{"search_path": "ci, review"}', old, old || ' where id > 0', rerun => false)
FROM (VALUES ('passes', :'local_day'), ('unchecked', 'select id from orders')) AS cases (want, old);
-- Expected: pass, block

-- A manifest can set nothing else.
SELECT failure(format($$SELECT previewed(%L, 'select 1', 'select 2')$$, settings))
FROM unnest(ARRAY['{"role": "pg_monitor"}', '{"DBT_state.work_mem": "1GB"}', '{"TimeZone": 1}', '{"TimeZone": "Nowhere"}']) AS settings;
DROP SCHEMA regress_other CASCADE;
\i test/review_end.psql
