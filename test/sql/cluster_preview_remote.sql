-- A preview that reads a table on another server, which may not show it all the rows.
\set socket `echo "$PGHOST"`
\set home :DBNAME
\c postgres - - 5433
CREATE ROLE previewer LOGIN;
CREATE DATABASE previewed;
\c previewed
CREATE TABLE guarded AS SELECT 1 AS id;
CREATE TABLE swapped AS SELECT 1 AS id;
GRANT SELECT ON guarded, swapped TO previewer;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;

\c :home - - 5432
\i test/review.psql
CREATE EXTENSION postgres_fdw SCHEMA review;
CREATE EXTENSION IF NOT EXISTS dblink SCHEMA review;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'socket', port '5433', dbname 'previewed');
CREATE USER MAPPING FOR CURRENT_USER SERVER far OPTIONS (user 'previewer');
IMPORT FOREIGN SCHEMA public FROM SERVER far INTO review;
CREATE FUNCTION previewed(source text) RETURNS text LANGUAGE sql AS $$
    SELECT brief(dbt_state_review_preview(project('prod', compiled('m', 'select id from review.' || source)),
                                          project('ci', compiled('m', 'select id + 1 as id from review.' || source))))
$$;
CREATE TABLE prod.m AS SELECT 1 AS id;
SELECT previewed('swapped');
-- Expected: block
SELECT previewed('guarded');
-- Expected: block

-- A table that was rebuilt after the remote snapshot looks empty in it.
BEGIN;
SELECT count(*) FROM guarded;
SELECT dblink_exec(format('host=%s port=5433 dbname=previewed', :'socket'), 'TRUNCATE swapped; INSERT INTO swapped VALUES (1)');
SELECT previewed('swapped');
-- Expected: block
ROLLBACK;
\i test/review_end.psql

\c postgres - - 5433
DROP DATABASE previewed WITH (FORCE);
DROP ROLE previewer;
