-- dbt_state_run_history, and the rules that read it.
\i test/audit.psql
BEGIN;
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
CREATE FUNCTION on_day(day int, schema text) RETURNS jsonb RETURN jsonb_build_object('metadata', doc('pr') -> 'metadata' || jsonb_build_object(
    'dbt_schema_version', format('https://schemas.getdbt.com/dbt/%s.json', schema), 'invocation_id', 'day ' || day,
    'generated_at', date '2026-03-01' + day));

-- A number is a model's time, and a string a test's status.
CREATE FUNCTION run(day int, results jsonb, args jsonb DEFAULT '{}') RETURNS jsonb RETURN
    on_day(day, 'run-results/v6') || jsonb_build_object('args', '{"which": "build"}' || args, 'results', ARRAY(
        SELECT CASE jsonb_typeof(value) WHEN 'number' THEN jsonb_build_object('unique_id', 'model.shop.' || key, 'status', 'success', 'execution_time', value)
                                        ELSE jsonb_build_object('unique_id', 'test.shop.' || key, 'status', value) END
        FROM jsonb_each(jsonb_strip_nulls(results))));

SELECT manifest(model('grown'), model('spiked'), model('tiny'), model('refreshed'), model('young'), model('inlined', '', '{"config": {"materialized": "ephemeral"}}'),
                node('test.shop.flaky', more => '{"schema": "audit"}'), node('test.shop.mended', more => '{"schema": "audit"}'),
                node('test.shop.skipped', more => '{"schema": "audit"}')) AS project \gset
SELECT findings('growing_run_time', :'project') UNION ALL SELECT findings('flaky_tests', :'project', '"error"');

SELECT count(dbt_state_save('prod', run(day, to_jsonb(results))))
FROM (VALUES (1, 20, 20, 1, 20, NULL, 'pass', 'pass', 'pass'), (2, 21, 20, 1, 20, NULL, 'fail', 'fail', 'skipped'), (3, 19, 20, 1, 20, NULL, 'pass', 'fail', 'pass'),
             (4, 20, 20, 1, 20, NULL, 'pass', 'pass', 'skipped'), (5, 45, 20, 5, 20, 1, 'pass', 'pass', 'pass'), (6, 40, 90, 5, NULL, 99, 'warn', 'pass', 'pass'))
     AS runs (day, grown, spiked, tiny, refreshed, young, flaky, mended, skipped),
     LATERAL (SELECT grown, spiked, tiny, refreshed, young, flaky, mended, skipped) AS results;

-- Slim and unusual runs, a run that ran nothing, and one that is saved twice.
SELECT count(dbt_state_save('prod', run)) FROM unnest(ARRAY[
    run(7, '{"refreshed": 99}', '{"full_refresh": true}'), run(8, '{"refreshed": 99}', '{"full_refresh": true}'), run(8, '{"refreshed": 99}', '{"full_refresh": true}') || '{"stamp": 1}',
    run(9, '{"grown": 0}', '{"empty": true}'), run(10, '{"grown": 0, "young": 0}', '{"which": "compile"}')]) AS run;
SELECT unique_id, status, execution_time, generated_at, command, full_refresh, empty FROM dbt_state_run_history('prod') WHERE recency = 1;
SELECT recency, execution_time FROM dbt_state_run_history('prod', '2026-03-05', '2026-03-09') WHERE unique_id = 'model.shop.refreshed';

SELECT findings('growing_run_time', :'project');
SELECT findings('growing_run_time', :'project', '{"seconds": 1, "factor": 3, "exceptions": "young"}');
SELECT findings('growing_run_time', :'project', '{"days": 5}');
SELECT findings('flaky_tests', :'project');
SELECT findings('flaky_tests', :'project', '{"flips": 4, "exceptions": "skipped"}');
SELECT findings('flaky_tests', :'project', more => '{"environment": "staging"}');

-- No stored run is a pull request's doing.  Once it is deployed, what came after the baseline is new.
SELECT :'project'::jsonb || on_day(20, 'manifest/v12') AS today \gset
SELECT findings('growing_run_time', :'today', '"error"', :'project'::jsonb || on_day(5, 'manifest/v12'));
SELECT dbt_state_save('prod', :'today') IS NOT NULL;
SELECT day, rule, unique_id FROM unnest('{0,5,7}'::int[]) AS day, dbt_state_audit(:'today', :'project'::jsonb || on_day(day, 'manifest/v12'));

CREATE ROLE regress_auditor;
SET ROLE regress_auditor;
SELECT severity, detail FROM dbt_state_audit(:'project') WHERE rule = 'flaky_tests';
RESET ROLE;

SELECT failure(format('SELECT FROM dbt_state_run_history(%s)', arguments))
FROM unnest(ARRAY['NULL', $$''$$, $$'prdo'$$, $$'prod', '2026-02-02', '2026-02-01'$$]) AS arguments;
ROLLBACK;
SET client_min_messages = warning;
DROP SCHEMA audit CASCADE;
