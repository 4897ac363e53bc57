-- Relations on other servers.  Those on ports 5433 and 5434 hold the shards.
\set socket `echo "$PGHOST"`
\set home :DBNAME
\set shard_tables 'CREATE EXTENSION dbt_state; CREATE TABLE orders (id int, at date, amount numeric, note text);'
\c postgres - - 5433
:shard_tables
INSERT INTO orders SELECT i, date '2026-01-01' + i % 30, i / 10.0, md5(i::text) FROM generate_series(1, 20000) AS i;
CREATE VIEW first_half AS SELECT * FROM orders WHERE id <= 10000;
CREATE VIEW early AS SELECT * FROM orders WHERE at < '2026-01-11';
CREATE VIEW middle AS SELECT * FROM orders WHERE at >= '2026-01-11' AND at < '2026-01-21';
CREATE VIEW clone AS SELECT * FROM orders;
CREATE VIEW days AS SELECT i AS id, (timestamptz '2026-01-01 00:00Z' + i * interval '1 hour')::date AS day FROM generate_series(1, 48) AS i;
CREATE TABLE swapped AS SELECT 1 AS id;
CREATE VIEW over_swapped AS SELECT (SELECT max(id) FROM swapped) AS id;
CREATE ROLE tenant LOGIN;
CREATE TABLE guarded AS SELECT 1 AS id;
CREATE TABLE open_to_all AS SELECT 1 AS id;
GRANT SELECT ON guarded, open_to_all TO tenant;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
ALTER TABLE open_to_all ENABLE ROW LEVEL SECURITY;
CREATE POLICY everything ON open_to_all USING (true);
CREATE VIEW tenants_view AS TABLE guarded;
CREATE VIEW tenants_open_view AS TABLE open_to_all;
ALTER VIEW tenants_view OWNER TO tenant;
ALTER VIEW tenants_open_view OWNER TO tenant;
CREATE VIEW over_tenants_view AS SELECT * FROM tenants_view WHERE id > 0;
CREATE VIEW owners_view AS TABLE guarded;
GRANT SELECT ON owners_view TO tenant;
CREATE DATABASE bare;
CREATE SEQUENCE reads;
CREATE VIEW growing AS SELECT * FROM orders LIMIT (SELECT 19990 + nextval('reads'));
CREATE VIEW dying AS SELECT * FROM orders WHERE CASE WHEN id < 15000 THEN true ELSE pg_terminate_backend(pg_backend_pid()) END;
SELECT string_agg(format('i + %s AS c%1$s', n), ', ') AS outputs FROM generate_series(1, 250) AS n \gset
CREATE TABLE wide AS SELECT :outputs FROM generate_series(1, 100) AS i;
\c postgres - - 5434
:shard_tables
INSERT INTO orders SELECT i, date '2026-01-01' + i % 30, i / 10.0, md5(i::text) FROM generate_series(1, 20000) AS i;
CREATE VIEW second_half AS SELECT * FROM orders WHERE id > 10000;
CREATE VIEW late AS SELECT * FROM orders WHERE at >= '2026-01-21';

\c :home - - 5432
CREATE EXTENSION postgres_fdw;
CREATE SERVER one FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'socket', port '5433', dbname 'postgres', extensions 'dbt_state');
CREATE SERVER two FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'socket', port '5434', dbname 'postgres', extensions 'dbt_state');
CREATE SERVER plain FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'socket', port '5433', dbname 'postgres');
CREATE USER MAPPING FOR CURRENT_USER SERVER one;
CREATE USER MAPPING FOR CURRENT_USER SERVER two;
CREATE USER MAPPING FOR CURRENT_USER SERVER plain;
CREATE SCHEMA one;
CREATE SCHEMA two;
CREATE SCHEMA plain;
IMPORT FOREIGN SCHEMA public FROM SERVER one INTO one;
IMPORT FOREIGN SCHEMA public FROM SERVER two INTO two;
IMPORT FOREIGN SCHEMA public FROM SERVER plain INTO plain;

CREATE TABLE by_id (LIKE one.orders) PARTITION BY RANGE (id);
ALTER TABLE by_id ATTACH PARTITION one.first_half FOR VALUES FROM (MINVALUE) TO (10001);
ALTER TABLE by_id ATTACH PARTITION two.second_half FOR VALUES FROM (10001) TO (MAXVALUE);
CREATE TABLE by_time (LIKE one.orders) PARTITION BY RANGE (at);
ALTER TABLE by_time ATTACH PARTITION one.early FOR VALUES FROM (MINVALUE) TO ('2026-01-11');
ALTER TABLE by_time ATTACH PARTITION one.middle FOR VALUES FROM ('2026-01-11') TO ('2026-01-21');
ALTER TABLE by_time ATTACH PARTITION two.late FOR VALUES FROM ('2026-01-21') TO (MAXVALUE);
CREATE TABLE prod AS TABLE one.orders;
CREATE TABLE ci AS TABLE prod;

-- Identical sides are settled by checksums alone, except on a server that cannot compute them.
SET client_min_messages = debug1;
SELECT counts('one.orders', 'ci', '{id}');
SELECT counts('one.orders', 'two.orders');
SELECT counts('by_id', 'by_time', '{id}');
SELECT counts('plain.orders', 'ci', '{id}');

-- Only the buckets that differ are fetched.
UPDATE ci SET amount = -1 WHERE id IN (29, 15029);
DELETE FROM ci WHERE id = 59;
INSERT INTO ci VALUES (0, NULL, 0, 'new'), (89, '2026-01-30', 0, 'again');
SELECT status, row_key, prod_row -> 'amount' AS prod, ci_row -> 'amount' AS ci FROM dbt_state_diff('by_time', 'ci', '{id}');
RESET client_min_messages;

-- Every route gives the answer of a local copy, also for keys that repeat across shards.
CREATE TABLE recent AS SELECT * FROM ci WHERE at >= '2026-01-18' OR at IS NULL;
CREATE TABLE retyped AS SELECT id::bigint, at::timestamp, amount::float8, note::varchar FROM ci;
CREATE TABLE as_text AS SELECT id::text, at, amount, note FROM ci;
CREATE TABLE doubled AS SELECT id, at, amount * 2 AS amount, note FROM ci;
CREATE VIEW viewed AS TABLE one.orders;
SELECT remote, bool_and(
           dbt_state_diff_summary(remote, ci, key, event_time) = dbt_state_diff_summary('prod', ci, key, event_time) AND
           ARRAY(SELECT dbt_state_diff(remote, ci, key, event_time, sample => 5)) =
           ARRAY(SELECT dbt_state_diff('prod', ci, key, event_time, sample => 5))) AS same
FROM unnest('{one.orders,plain.orders,by_id,by_time,viewed}'::regclass[]) AS remote,
     (VALUES ('ci'::regclass, '{id}'::text[], NULL), ('ci', NULL, NULL), ('ci', '{at}', NULL), ('recent', '{id}', 'at'),
             ('retyped', '{id}', 'at'), ('as_text', '{id}', NULL), ('doubled', '{id}', NULL)) AS cases (ci, key, event_time)
GROUP BY 1 ORDER BY remote::text;
SELECT counts('by_id', 'by_time', '{at}') AS sharded, counts('one.orders', 'two.orders', '{at}') AS remote,
       counts('prod', 'one.orders', '{at}') AS local;
SELECT dbt_state_overlap('by_time', 'recent', 'at') = dbt_state_overlap('prod', 'recent', 'at') AS same;

-- More columns than a function takes arguments.
CREATE TABLE wide AS TABLE one.wide;
UPDATE wide SET c250 = 0 WHERE c1 = 50;
SELECT counts('one.wide', 'wide');
SET client_min_messages = debug1;
SELECT identical, changed_columns FROM dbt_state_diff_summary('one.wide', 'wide', '{c1}');

RESET client_min_messages;

-- A view that answers differently each time still gives counts that add up.
SELECT prod_rows = identical + modified + removed AND ci_rows = identical + modified + added AS add_up, ci_rows
FROM dbt_state_diff_summary('one.growing', 'prod', '{id}');

-- A foreign table may have names of its own, and a partitioned table may be partly local.
CREATE FOREIGN TABLE renamed (number int OPTIONS (column_name 'id'), day date OPTIONS (column_name 'at')) SERVER one OPTIONS (table_name 'orders');
CREATE TABLE renamed_ci AS SELECT id AS number, at AS day FROM recent;
ALTER TABLE by_id DETACH PARTITION two.second_half;
CREATE TABLE local_half PARTITION OF by_id FOR VALUES FROM (10001) TO (MAXVALUE);
INSERT INTO local_half TABLE two.second_half;
SET client_min_messages = debug1;
SELECT status, row_key FROM dbt_state_diff('renamed', 'renamed_ci', '{number}', 'day');
SELECT status, row_key FROM dbt_state_diff('by_id', 'ci', '{id}');
RESET client_min_messages;

-- A remote view computes in the caller's time zone, and the connection gets its own back.
BEGIN;
SET LOCAL TimeZone = 'America/New_York';
CREATE VIEW days AS SELECT i AS id, (timestamptz '2026-01-01 00:00Z' + i * interval '1 hour')::date AS day FROM generate_series(1, 48) AS i;
SELECT counts('one.days', 'days', '{id}') AS by_sums, counts('plain.days', 'days', '{id}') AS fetched;
SELECT count(*) AS in_utc FROM plain.days JOIN days USING (id) WHERE plain.days.day <> public.days.day;
ROLLBACK;

-- A view that "dbt clone" made is prod under another name.  A filtered view or a copy is not.
CREATE FOREIGN TABLE plain.half (id int, at date, amount numeric, note text) SERVER plain OPTIONS (schema_name 'public', table_name 'first_half');
SELECT counts('one.orders', 'plain.clone', '{id}');
SELECT counts('plain.orders', 'viewed', '{id}');
SELECT counts('one.orders', 'plain.half', '{id}'), counts('one.orders', 'two.orders', '{id}');

-- The remote snapshot is as old as this transaction's first query there.
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS dblink;
CREATE TABLE nothing (id int);
BEGIN;
SELECT count(*) FROM one.wide, plain.wide WHERE one.wide.c1 = plain.wide.c1;
SELECT dblink_exec(format('host=%s port=5433 dbname=postgres', :'socket'), 'TRUNCATE swapped; INSERT INTO swapped VALUES (1)');
SELECT name, split_part(failure(format('SELECT counts(%L, ''nothing'')', name)), ' | ', 1) AS sqlstate
FROM unnest('{one.swapped,plain.swapped,one.over_swapped,plain.over_swapped}'::text[]) AS name;
ROLLBACK;

-- Row security on the other server is as worth knowing of as it is here.
ALTER USER MAPPING FOR CURRENT_USER SERVER one OPTIONS (user 'tenant');
SELECT counts('one.guarded', 'nothing'), counts('one.open_to_all', 'nothing');

-- That holds too when an aggregate is sent there.
CREATE VIEW grouped_there AS SELECT max(id) AS id FROM one.guarded HAVING count(*) > 0;
SELECT counts('grouped_there', 'nothing');

-- Beneath a view there, the policies for the view's owner apply, whoever reads it.
SELECT counts('one.owners_view', 'nothing'), counts('one.tenants_open_view', 'nothing');
ALTER USER MAPPING FOR CURRENT_USER SERVER one OPTIONS (DROP user);
SELECT counts('one.guarded', 'nothing');
SELECT counts('one.over_tenants_view', 'nothing');

-- A server that is said to have the extension, and does not.
CREATE SERVER bare FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'socket', port '5433', dbname 'bare', extensions 'dbt_state');
CREATE USER MAPPING FOR CURRENT_USER SERVER bare;
CREATE FOREIGN TABLE one.missing (id int) SERVER bare;
SELECT failure($$SELECT counts('one.missing', 'nothing')$$);

-- A lost connection is an error, never a short result.
SET client_min_messages = error;
\set VERBOSITY sqlstate
SELECT counts('one.dying', 'ci');
SELECT counts('plain.dying', 'ci');
