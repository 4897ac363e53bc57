-- A preview works on a standby, also with results that go to disk.
\set home :DBNAME
\i test/review.psql
CREATE TABLE orders AS SELECT i AS id, md5(i::text) AS note FROM generate_series(1, 5000) AS i;
CREATE FUNCTION chain(sql text) RETURNS jsonb RETURN compiled('m', sql) || compiled('child', 'select id from <side>.m', parents => '{m}');
SELECT pg_current_wal_insert_lsn() AS written \gset
CREATE TABLE flushes_the_log ();
\c postgres - - 5435
SELECT format('DO $$ BEGIN WHILE pg_last_wal_replay_lsn() < %L LOOP PERFORM pg_sleep(0.01); END LOOP; END $$', :'written') AS wait \gset
:wait;
\c :home
SET search_path = review, public;
SET dbt_state.work_mem = '64kB';
SELECT pg_is_in_recovery(), unique_id, status, removed
FROM dbt_state_preview(project('prod', chain('table review.orders')), project('ci', chain('select * from review.orders where id > 7')));
\c - - - 5432
\i test/review_end.psql
