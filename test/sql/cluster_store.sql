-- The store under concurrent jobs, through pg_dump, and on a standby.
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS dblink;
\set socket `echo "$PGHOST"`
\set home :DBNAME
SELECT dblink_connect('job', format('host=%s dbname=%s application_name=job', :'socket', current_database()));
CREATE FUNCTION await(condition text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    holds boolean;
BEGIN
    LOOP
        EXECUTE 'SELECT ' || condition INTO holds;
        EXIT WHEN holds;
        PERFORM pg_sleep(0.01);
    END LOOP;
END $$;
\set job_waits 'SELECT await($$EXISTS (SELECT FROM pg_locks WHERE NOT granted)$$)'

-- The second job waits for the first, and then gets its id, or is refused.
BEGIN;
SELECT dbt_state_save('prod', doc('prod'));
SELECT dblink_send_query('job', $$SELECT dbt_state_save('prod', doc('prod'))$$);
:job_waits;
COMMIT;
SELECT * FROM dblink_get_result('job') AS r (id bigint) UNION ALL SELECT * FROM dblink_get_result('job') AS r (id bigint);
BEGIN;
SELECT dbt_state_save('new', doc('prod'));
SELECT dblink_send_query('job', $$SELECT failure($f$SELECT dbt_state_save('new', jsonb_set(doc('pr'), '{metadata,project_name}', '"other"'))$f$)$$);
:job_waits;
COMMIT;
SELECT * FROM dblink_get_result('job') AS r (failure text);
SELECT dblink_disconnect('job');

-- An installer who is no superuser dumps and restores it, with its sequence and grants.
SELECT doc('prod') AS prod, doc('pr') AS pr \gset
CREATE ROLE regress_dbt_owner LOGIN CREATEDB;
CREATE ROLE regress_dbt_ci;
\c postgres regress_dbt_owner
CREATE DATABASE dumped;
CREATE DATABASE restored;
\c dumped
CREATE EXTENSION dbt_state;
GRANT SELECT ON dbt_state_artifacts TO regress_dbt_ci;
SELECT dbt_state_save('prod', :'prod'), dbt_state_save('prod', :'pr'), dbt_state_save('old', :'pr');
DELETE FROM dbt_state_artifacts WHERE environment = 'old';
\! pg_dump -U regress_dbt_owner --format custom dumped | pg_restore -U regress_dbt_owner --exit-on-error --dbname restored
\c restored
SELECT dbt_state_artifact('prod') = :'pr' AS whole, dbt_state_save('prod', :'prod') AS same_id, dbt_state_save('new', :'pr') AS next_id,
       has_table_privilege('regress_dbt_ci', 'dbt_state_artifacts', 'SELECT') AS granted;

-- After a superuser's restore the installer has the same rights, and so has whoever they granted to.
\set rights 'SELECT relname, item.* FROM pg_class, aclexplode(relacl) AS item WHERE relname ~ $$^dbt_state$$ AND grantee <> relowner'
\c dumped postgres
SELECT array_agg(rights::text ORDER BY rights::text) AS rights_before FROM (:rights) AS rights \gset
DROP DATABASE restored;
CREATE DATABASE restored;
\! pg_dump dumped | psql -qX --single-transaction -v ON_ERROR_STOP=1 --output /dev/null restored
\c restored
SELECT array_agg(rights::text ORDER BY rights::text) = :'rights_before' AS same_rights FROM (:rights) AS rights;
SET ROLE regress_dbt_owner;
SELECT dbt_state_artifact('prod') = :'pr' AS whole, dbt_state_save('new', :'pr') AS next_id;

-- Nobody else gains a right in that way.
SET ROLE regress_dbt_ci;
INSERT INTO dbt_state_installer VALUES ('regress_dbt_ci');
SELECT has_table_privilege('dbt_state_artifacts', 'INSERT'), count(*) FROM dbt_state_installer;

-- Nor does the installer regain one that was revoked.
\c dumped postgres
REVOKE ALL ON dbt_state_artifacts FROM regress_dbt_owner CASCADE;
DROP DATABASE restored;
CREATE DATABASE restored;
\! pg_dump --format custom dumped | pg_restore --exit-on-error --no-privileges --dbname restored
\c restored
SELECT has_table_privilege('regress_dbt_owner', 'dbt_state_artifacts', 'SELECT'), count(*) FROM dbt_state_artifacts;
\c :home postgres
DROP DATABASE dumped;
DROP DATABASE restored;
DROP ROLE regress_dbt_owner, regress_dbt_ci;

-- On a hot standby, everything works but saving.
\i test/shop.psql
SELECT dbt_state_save('prod', :'prod');
CREATE VIEW answers AS
SELECT (SELECT array_agg((unique_id, status, modified, samples))::text
        FROM dbt_state_compare(dbt_state_artifact('prod'), :'pr', 'state:modified+', sample => 1)) AS compared,
       dbt_state_report(dbt_state_artifact('prod'), :'pr', 'state:modified+') AS report,
       (SELECT count(*) FROM dbt_state_drift(:'prod')) AS drift, (SELECT count(*) FROM dbt_state_defer(:'prod', :'pr')) AS deferred;
CREATE TABLE answers_of_primary AS TABLE answers;
SELECT pg_current_wal_insert_lsn() AS written \gset
CREATE TABLE flushes_the_log ();
\c postgres - - 5435
SELECT format('DO $$ BEGIN WHILE pg_last_wal_replay_lsn() < %L LOOP PERFORM pg_sleep(0.01); END LOOP; END $$', :'written') AS wait \gset
:wait;
\c shop
SET dbt_state.work_mem = '200kB';
SET min_parallel_table_scan_size = 0;
SELECT pg_is_in_recovery(), answers.compared LIKE '%different%' AS finds_differences, answers::text = answers_of_primary::text AS same_answers
FROM answers, answers_of_primary;
\set VERBOSITY terse
SELECT dbt_state_save('prod', :'pr');
\c postgres - - 5432
\i test/shop_end.psql
