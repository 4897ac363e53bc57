-- The updates from 0.1.0 and 0.2.0.  Their install scripts are put among the throwaway server's files.
SELECT setting || '/extension' AS scripts FROM pg_config WHERE name = 'SHAREDIR' \gset
\setenv SCRIPTS :scripts
\! install -m 644 test/fixtures/dbt_state--0.1.0.sql test/fixtures/dbt_state--0.2.0.sql "$SCRIPTS"
SELECT current_database() AS home, doc('prod') AS prod, doc('pr') AS pr, doc('run_results') AS run_results, doc('pr_sources') AS sources \gset
CREATE ROLE regress_dbt_installer;
CREATE ROLE regress_dbt_job;
CREATE ROLE regress_dbt_admin SUPERUSER;
CREATE DATABASE fresh OWNER regress_dbt_installer;
\c fresh
SET ROLE regress_dbt_installer;
CREATE SCHEMA "CI tools";

-- Everything that belongs to the extension, with its definition, comment, owner and grants.
CREATE VIEW public.members AS
WITH member AS (
    SELECT classid, objid FROM pg_depend JOIN pg_extension AS e ON e.oid = refobjid WHERE deptype = 'e' AND extname = 'dbt_state'
), relation AS (
    SELECT c.* FROM pg_class AS c JOIN member ON classid = 'pg_class'::regclass AND objid = c.oid
)
SELECT concat_ws(' | ', pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::name),
                 (SELECT initprivs FROM pg_init_privs WHERE (classoid, objoid) = (classid, objid))) AS fact
FROM member
UNION ALL
SELECT concat_ws(' | ', CASE prokind WHEN 'a' THEN concat(a, proparallel) ELSE pg_get_functiondef(p.oid) END, proowner::regrole, proacl)
FROM pg_proc AS p JOIN member ON classid = 'pg_proc'::regclass AND objid = p.oid LEFT JOIN pg_aggregate AS a ON aggfnoid = p.oid
UNION ALL
SELECT concat_ws(' | ', relname, relowner::regrole, relacl, attnum, attname, atttypid::regtype, attnotnull, attidentity, attcompression,
                 (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum)))
FROM relation JOIN pg_attribute ON attrelid = relation.oid AND attnum > 0
UNION ALL
SELECT pg_get_indexdef(indexrelid) FROM pg_index JOIN relation ON relation.oid = indrelid
UNION ALL
SELECT concat_ws(' | ', pg_get_triggerdef(t.oid), tgenabled) FROM pg_trigger AS t JOIN relation ON relation.oid = tgrelid
UNION ALL
SELECT concat_ws(' | ', extversion, extowner::regrole, extconfig::regclass[], extcondition) FROM pg_extension WHERE extname = 'dbt_state';
\c :home
CREATE DATABASE shop OWNER regress_dbt_installer TEMPLATE fresh;
CREATE DATABASE second OWNER regress_dbt_installer TEMPLATE fresh;
CREATE DATABASE customized OWNER regress_dbt_installer TEMPLATE fresh;
\c fresh
SET ROLE regress_dbt_installer;
CREATE EXTENSION dbt_state SCHEMA "CI tools";
SET search_path = "CI tools", public;
SELECT array_agg(fact) AS fresh FROM members \gset

-- A role that is no superuser installs 0.1.0, and stores artifacts and hashes.
\c shop
SET ROLE regress_dbt_installer;
SET search_path = "CI tools", public;
CREATE EXTENSION dbt_state SCHEMA "CI tools" VERSION '0.1.0';
\set ECHO none
\i examples/shop/load.sql
\set ECHO all
SET client_min_messages = error;
SET search_path = "CI tools", public;
CREATE TABLE docs AS SELECT :'prod'::jsonb AS prod, :'pr'::jsonb AS pr, :'run_results'::jsonb AS run_results, :'sources'::jsonb AS sources,
    '{"nodes": {"é": [1.50, null]}, "metadata": {"dbt_version": "1.12.0", "generated_at": "2026-01-03T00:00:00Z",
      "dbt_schema_version": "https://schemas.getdbt.com/dbt/catalog/v1.json"}}'::jsonb AS catalog;
SELECT dbt_state_save('prod', prod), dbt_state_save('prod', run_results), dbt_state_save('prod', catalog) FROM docs;
CREATE TABLE orders AS SELECT i AS id, date '2026-01-01' + i AS at, i * 1.5 AS amount, '注文 ' || i AS note FROM generate_series(1, 9) AS i;
CREATE TABLE hashes AS SELECT id, dbt_state_row_hash(orders) AS hash FROM orders;
CREATE VIEW selected AS SELECT unique_id FROM docs, dbt_state_select(prod, pr, 'state:new');

-- Until the update, each old declaration gives an answer, or asks for the update.
CREATE TABLE calls AS SELECT 'dbt_state_' || call AS call FROM unnest(ARRAY[
    'select(prod, pr)', 'changes(prod, pr)', 'breaking_changes(prod, pr)', 'defer(prod, pr)', 'drift(prod)', $$check_tags(pr, '{nightly}')$$,
    'nodes(pr)', 'models(pr)', 'columns(pr)', 'tests(pr)', 'edges(pr)', 'run_results(run_results)', 'source_freshness(sources)',
    'inspect(pr)', $$save('prod', prod)$$, $$artifact('prod')$$, $$prune('prod', 9)$$, $$read_json('[1]', 'm.json')$$,
    'compare(prod, pr)', 'report(prod, pr)', $$overlap('orders', 'orders', 'at')$$, $$schema_diff('orders', 'hashes')$$,
    $$diff('orders', 'orders', '{id}')$$, $$diff_summary('orders', 'orders', '{id}', 'at')$$,
    'row_hash(ROW(1))', 'hash_values(1)', 'hash_add(some_hash, some_hash)', 'hash_bucket(some_hash, 8)',
    'checksum_step(some_hash, ROW(1))', 'checksum(ROW(1))', 'hash_sum(some_hash)']) AS call;
CREATE FUNCTION outcome(call text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT %s FROM docs, dbt_state_hash_values(0) AS some_hash', call);
    RETURN 'answer';
EXCEPTION WHEN OTHERS THEN
    RETURN CASE WHEN SQLERRM LIKE '%run ALTER EXTENSION dbt_state UPDATE' THEN 'asks for the update' ELSE SQLERRM END;
END $$;
CREATE TABLE old_outcomes AS
SELECT proname, pronargs, call, CASE WHEN call IS NULL THEN 'is not called' ELSE outcome(call) END AS outcome
FROM pg_proc LEFT JOIN calls ON split_part(call, '(', 1) = proname WHERE proname LIKE 'dbt\_state\_%';
SELECT count(*) AS declarations, array_agg((proname, outcome)) FILTER (WHERE outcome NOT IN ('answer', 'asks for the update')) AS wrong
FROM old_outcomes;

ALTER EXTENSION dbt_state UPDATE;

-- No function read an argument that it was not given, and now each answers, except the old step of the checksum.
SELECT proname, old.outcome AS before, outcome(call) AS after FROM old_outcomes AS old LEFT JOIN pg_proc AS new USING (proname)
WHERE (new.pronargs > old.pronargs AND old.outcome = 'answer') OR outcome(call) <> 'answer';

-- It is the same as a fresh install.
SELECT cardinality(:'fresh'::text[]) > 80 AS many_facts;
SELECT fresh.fact AS only_fresh, members.fact AS only_updated
FROM unnest(:'fresh'::text[]) AS fresh (fact) FULL JOIN members ON members.fact = fresh.fact
WHERE members.fact IS NULL OR fresh.fact IS NULL;

-- What was stored is whole.  The digest and the checksum are those that the library of 0.1.0 gave.
SELECT dbt_state_artifact('prod') = prod AND dbt_state_artifact('prod', 'run_results') = run_results AS whole,
       dbt_state_save('prod', prod) AS same_id, dbt_state_save('prod', pr) AS next_id,
       (SELECT digest FROM dbt_state_artifacts WHERE kind = 'catalog')
FROM docs;
SELECT bool_and(hash = dbt_state_row_hash(orders)) AS same_hashes, dbt_state_checksum(orders) FROM orders JOIN hashes USING (id);
TABLE selected;

-- The same from 0.2.0.  Its update replaces no declaration, so users' views and grants stay.
\c second
SET ROLE regress_dbt_installer;
SET search_path = "CI tools", public;
CREATE EXTENSION dbt_state SCHEMA "CI tools" VERSION '0.2.0';
SELECT dbt_state_save('prod', :'prod'), dbt_state_save('prod', :'run_results');
CREATE VIEW newest AS SELECT dbt_state_artifact('prod') AS prod;
GRANT USAGE ON SCHEMA "CI tools" TO regress_dbt_job;
ALTER EXTENSION dbt_state UPDATE;
SELECT fresh.fact AS only_fresh, members.fact AS only_updated
FROM unnest(:'fresh'::text[]) AS fresh (fact) FULL JOIN members ON members.fact = fresh.fact
WHERE members.fact IS NULL OR fresh.fact IS NULL;
SELECT prod = :'prod' AS whole, dbt_state_save('prod', prod) AS same_id FROM newest;

-- The two grants that a deploy had are enough for its record.
GRANT SELECT, INSERT ON dbt_state_artifacts TO regress_dbt_job;
SET ROLE regress_dbt_job;
SELECT FROM dbt_state_set_pending('prod', '{"nodes": {"model.shop.returns": null}}');
SELECT dbt_state_artifact('prod') #> '{metadata,env}' AS marks;
SELECT dbt_state_save('prod', :'prod') AS same_id;
SELECT dbt_state_artifact('prod') = :'prod' AS is_cleared;
\c :home
DROP DATABASE second;

-- What depends on a function that must be replaced stops the update, and is named.
\c customized
CREATE EXTENSION dbt_state VERSION '0.1.0';
CREATE VIEW headline AS SELECT dbt_state_report(NULL, NULL);
CREATE MATERIALIZED VIEW statuses AS SELECT status FROM dbt_state_compare(NULL, NULL) WITH NO DATA;
CREATE FUNCTION report_of(pr jsonb) RETURNS text RETURN dbt_state_report(NULL, pr);
\set SHOW_CONTEXT never
ALTER EXTENSION dbt_state UPDATE;
SELECT extversion, to_regclass('headline') FROM pg_extension WHERE extname = 'dbt_state';
DROP VIEW headline;
DROP MATERIALIZED VIEW statuses;
DROP FUNCTION report_of;

-- Owners and grants stay as they were, also when another role updates, and through a dump.  Settings are named.
REVOKE EXECUTE ON FUNCTION dbt_state_report, dbt_state_checksum FROM PUBLIC;
GRANT EXECUTE ON FUNCTION dbt_state_report TO regress_dbt_job WITH GRANT OPTION;
ALTER FUNCTION dbt_state_report SET work_mem = '1GB';
ALTER DEFAULT PRIVILEGES FOR ROLE regress_dbt_admin GRANT EXECUTE ON FUNCTIONS TO regress_dbt_installer;
CREATE VIEW rights AS
SELECT proname, proowner::regrole, ARRAY(SELECT unnest(coalesce(proacl, acldefault('f', proowner)))::text ORDER BY 1) AS grants
FROM pg_proc WHERE proname IN ('dbt_state_report', 'dbt_state_compare', 'dbt_state_checksum') ORDER BY 1;
TABLE rights;
SET ROLE regress_dbt_admin;
ALTER EXTENSION dbt_state UPDATE;
TABLE rights;
\c :home
DROP DATABASE fresh;
CREATE DATABASE fresh;
\! pg_dump --format custom customized | pg_restore --exit-on-error --dbname fresh
\c fresh
TABLE rights;
\c customized
REVOKE ALL ON FUNCTION dbt_state_report FROM regress_dbt_job;
\c :home
DROP DATABASE fresh;
DROP ROLE regress_dbt_job;

DROP DATABASE shop;
DROP DATABASE customized;
DROP ROLE regress_dbt_installer, regress_dbt_admin;
\! rm "$SCRIPTS/dbt_state--0.1.0.sql" "$SCRIPTS/dbt_state--0.2.0.sql"
