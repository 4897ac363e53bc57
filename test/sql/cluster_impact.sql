-- The analysis writes nothing, so it works on a standby.
\set home :DBNAME
\set ECHO none
\i test/impact/projects.psql
\set ECHO all
SELECT pg_current_wal_insert_lsn() AS written \gset
CREATE TABLE flushes_the_log ();
\c postgres - - 5435
SELECT format('DO $$ BEGIN WHILE pg_last_wal_replay_lsn() < %L LOOP PERFORM pg_sleep(0.01); END LOOP; END $$', :'written') AS wait \gset
:wait;
\c :home
SET search_path = raw, public;
SELECT pg_is_in_recovery(), effects('{"p": "select id, a from t", "m": "select a from @p", "z": "select id from @p"}', '{"p": "select id from t"}');
\c - - - 5432
SET client_min_messages = warning;
DROP SCHEMA raw CASCADE;
