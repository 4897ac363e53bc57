-- dbt builds a table beside the old one, and swaps them by renaming.
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS dblink;
\set socket `echo "$PGHOST"`
SELECT dblink_connect('dbt', format('host=%s dbname=%s', :'socket', current_database()));
CREATE SCHEMA swap;
SET search_path = swap, public;
CREATE TABLE prod AS SELECT generate_series(1, 10) AS id;
CREATE TABLE ci AS TABLE prod;
CREATE VIEW over_ci AS TABLE ci;
\set rebuild 'CREATE TABLE swap.fresh AS TABLE swap.prod; DROP TABLE swap.prod; ALTER TABLE swap.fresh RENAME TO prod'
\set refill 'TRUNCATE swap.ci; INSERT INTO swap.ci SELECT generate_series(1, 10)'

-- After the statement began: the old table is gone, or the comparison's own snapshot has the new rows.
SELECT left(failure(format('SELECT counts(%L, ''ci'') FROM dblink_exec(''dbt'', %L)', 'prod', :'rebuild')), 5) AS sqlstate;
SELECT counts('prod', ('over_ci' || left(dblink_exec('dbt', :'refill'), 0))::regclass);

-- Where it cannot take one, it says so.
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT dblink_exec('dbt', :'rebuild');
SELECT failure($$SELECT counts('prod', 'ci')$$);
ROLLBACK;
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT dblink_exec('dbt', :'refill');
SELECT failure($$SELECT counts('prod', 'over_ci')$$);
ROLLBACK;

-- Both sides are read in one snapshot, whatever is committed in between.
CREATE VIEW meddling AS SELECT id FROM prod, dblink_exec('dbt', 'DELETE FROM swap.ci');
SELECT counts('meddling', 'ci');
SELECT count(*) FROM ci;

DROP SCHEMA swap CASCADE;
