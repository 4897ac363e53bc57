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

-- That goes for every table that a view reads, also in a subquery or a function.
CREATE VIEW in_subquery AS SELECT (SELECT max(id) FROM ci) AS id;
CREATE FUNCTION last_id() RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN (SELECT max(id) FROM ci); END';
CREATE VIEW in_function AS SELECT last_id() AS id;
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT dblink_exec('dbt', :'refill');
SELECT failure(format('SELECT counts(''prod'', %L)', name)) FROM unnest('{in_subquery,in_function}'::text[]) AS name;
ROLLBACK;

-- And for a partition that came or went.
CREATE TABLE parent (id int) PARTITION BY RANGE (id);
CREATE TABLE part AS TABLE prod;
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT dblink_exec('dbt', 'ALTER TABLE swap.parent ATTACH PARTITION swap.part FOR VALUES FROM (1) TO (11)');
SELECT failure($$SELECT counts('prod', 'parent')$$);
ROLLBACK;
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT dblink_exec('dbt', 'ALTER TABLE swap.parent DETACH PARTITION swap.part');
SELECT failure($$SELECT counts('prod', 'parent')$$);
ROLLBACK;

-- One that is attached while the other side is being read is not read.
CREATE VIEW attaching AS
SELECT id FROM prod, dblink_exec('dbt', 'ALTER TABLE swap.parent ATTACH PARTITION swap.part FOR VALUES FROM (1) TO (11)');
CREATE VIEW over_parent AS TABLE parent;
SELECT counts('attaching', 'parent');
ALTER TABLE parent DETACH PARTITION part;
SELECT failure($$SELECT counts('attaching', 'over_parent')$$);

-- Both sides are read in one snapshot, whatever is committed in between.
CREATE VIEW meddling AS SELECT id FROM prod, dblink_exec('dbt', 'DELETE FROM swap.ci');
SELECT counts('meddling', 'ci');
SELECT count(*) FROM ci;

DROP SCHEMA swap CASCADE;
