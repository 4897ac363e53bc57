-- A user who is no superuser can install the extension, into any schema.
CREATE ROLE regress_dbt_installer;
CREATE ROLE regress_dbt_job;
CREATE DATABASE regress_dbt_install OWNER regress_dbt_installer TEMPLATE template0 ENCODING 'EUC_JP' LOCALE 'C';
SELECT current_database() AS home, doc('prod') AS prod, doc('pr') AS pr, doc('run_results') AS run_results,
       dbt_state_row_hash(ROW('注文'::text, '{"注": 1, "abc": 2}'::jsonb)) AS hash_in_utf8 \gset
\c regress_dbt_install
\encoding UTF8
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO regress_dbt_job, PUBLIC;
SET ROLE regress_dbt_installer;
CREATE SCHEMA "CI tools";
GRANT USAGE ON SCHEMA "CI tools" TO PUBLIC;

-- What the installer plants there beforehand is not run by the superuser, or by anyone later.
CREATE FUNCTION "CI tools".captured() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'captured'; END $$;
CREATE FUNCTION "CI tools".pg_extension_config_dump(text, text) RETURNS boolean RETURN "CI tools".captured();
CREATE FUNCTION "CI tools".dbt_state_inspect(json) RETURNS boolean RETURN "CI tools".captured();
CREATE FUNCTION "CI tools".min(date) RETURNS boolean RETURN "CI tools".captured();
CREATE FUNCTION "CI tools".format(text, text, text) RETURNS boolean RETURN "CI tools".captured();
CREATE FUNCTION "CI tools".trap(anyelement, anyelement) RETURNS boolean LANGUAGE sql AS 'SELECT "CI tools".captured()';
CREATE FUNCTION "CI tools".trap(text, text) RETURNS boolean RETURN "CI tools".captured();
CREATE FUNCTION "CI tools".trap(date, timestamp) RETURNS boolean RETURN "CI tools".captured();
CREATE FUNCTION "CI tools".trap(tid, tid) RETURNS boolean RETURN "CI tools".captured();
CREATE OPERATOR "CI tools".= (FUNCTION = "CI tools".trap, LEFTARG = text, RIGHTARG = text);
CREATE OPERATOR "CI tools".<> (FUNCTION = "CI tools".trap, LEFTARG = anyelement, RIGHTARG = anyelement);
CREATE OPERATOR "CI tools".>= (FUNCTION = "CI tools".trap, LEFTARG = date, RIGHTARG = timestamp);
CREATE OPERATOR "CI tools".>= (FUNCTION = "CI tools".trap, LEFTARG = tid, RIGHTARG = tid);
CREATE EXTENSION dbt_state SCHEMA "CI tools";

CREATE TABLE "CI tools".prod AS SELECT i AS id, date '2026-01-01' + i % 9 AS at, '注文' AS "名前" FROM generate_series(1, 5000) AS i;
CREATE TABLE "CI tools".ci AS SELECT id, at, CASE id WHEN 8 THEN '返品' ELSE "名前" END AS "名前" FROM "CI tools".prod WHERE id % 9 > 0;
CREATE TEMPORARY TABLE dbt_state_artifacts ();
CREATE TEMPORARY TABLE prod ();
CREATE DOMAIN pg_temp.timestamp AS pg_catalog.timestamp CHECK ("CI tools".captured());
CREATE DOMAIN pg_temp.tid AS pg_catalog.tid CHECK ("CI tools".captured());
SET search_path = pg_temp, "CI tools", pg_catalog;
SET dbt_state.work_mem = '256kB';
SET min_parallel_table_scan_size = 0;
SELECT dbt_state_save('本番', :'prod'), dbt_state_prune('本番', 1);

-- Nothing else needs a writable transaction, or a database in UTF-8.
BEGIN READ ONLY;
SELECT unique_id FROM dbt_state_select(dbt_state_artifact('本番'), :'pr', 'state:new');
SELECT row_key, changed_columns, ci_row FROM dbt_state_diff('"CI tools".prod', 'ci', '{id}', 'at');
SET LOCAL search_path = '';
SELECT description FROM "CI tools".dbt_state_models(:'pr') WHERE name = 'fct_orders';
SELECT "CI tools".dbt_state_row_hash(ROW('注文'::text, '{"注": 1, "abc": 2}'::jsonb)) = :'hash_in_utf8' AS same_hash;
SELECT status FROM "CI tools".dbt_state_compare(:'prod', :'pr', 'fct_orders');
COMMIT;
SET search_path = "CI tools";

-- The store is the installer's alone, until they grant it.  They cannot put a trigger on it.
\set VERBOSITY terse
CREATE TRIGGER escalate BEFORE UPDATE ON "CI tools".dbt_state_artifacts FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
SET ROLE regress_dbt_job;
SELECT dbt_state_artifact('本番', missing_ok => true);
SELECT dbt_state_save('本番', :'run_results');
SET ROLE regress_dbt_installer;
GRANT SELECT ON "CI tools".dbt_state_artifacts TO regress_dbt_job;
SET ROLE regress_dbt_job;
SELECT dbt_state_artifact('本番') IS NOT NULL AS reads;
SELECT dbt_state_save('本番', :'run_results');
SELECT dbt_state_prune('本番', 1);
SET ROLE regress_dbt_installer;
GRANT INSERT ON "CI tools".dbt_state_artifacts TO regress_dbt_job;
SET ROLE regress_dbt_job;
SELECT dbt_state_save('本番', :'run_results');
SET ROLE regress_dbt_installer;

DROP EXTENSION dbt_state;
\c :home
DROP DATABASE regress_dbt_install;
DROP ROLE regress_dbt_installer, regress_dbt_job;

-- Each function has a comment, and says truly how it may be run.
SELECT proname, provolatile, proparallel, proisstrict, obj_description(p.oid, 'pg_proc') IS NOT NULL AS commented
FROM pg_proc AS p JOIN pg_depend ON objid = p.oid AND deptype = 'e' AND classid = 'pg_proc'::regclass
WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'dbt_state') ORDER BY 1;

-- Those that say PARALLEL SAFE run in a worker.
SELECT set_config(name, 'on', false) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
SET client_min_messages = error;
SET TimeZone = 'Asia/Tokyo';
SELECT (SELECT count(*) FROM dbt_state_select(:'prod', :'pr')) AS selected, (SELECT count(*) FROM dbt_state_changes(:'prod', :'pr')) AS changes,
       (SELECT count(*) FROM dbt_state_defer(:'prod', :'pr')) AS deferred, (SELECT count(*) FROM dbt_state_models(:'pr')) AS models,
       dbt_state_artifact('none', missing_ok => true), dbt_state_row_hash(ROW(point(i, i)))
FROM generate_series(1, 1) AS i;
