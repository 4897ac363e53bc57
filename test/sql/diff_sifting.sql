-- Large tables are sifted by fingerprints of their stored bytes.  A view of one never is.
CREATE SCHEMA diff_sifting;
SET search_path = diff_sifting, public;
SET dbt_state.work_mem = '256kB';
SET min_parallel_table_scan_size = 0;

CREATE TABLE prod (id numeric, a int, b int, note text);
ALTER TABLE prod ALTER note SET STORAGE EXTERNAL;
INSERT INTO prod SELECT i, i, NULL, 'row ' || i FROM generate_series(1, 6000) AS i;
CREATE TABLE ci (LIKE prod INCLUDING STORAGE);
INSERT INTO ci SELECT * FROM prod ORDER BY md5(note);
CREATE VIEW both_ways AS
SELECT counts('prod', 'ci', '{id}'),
       ARRAY(SELECT dbt_state_diff('prod', 'ci', '{id}')) = ARRAY(SELECT dbt_state_diff('prod', 'ci_view'::text::regclass, '{id}')) AS as_by_query;
CREATE VIEW ci_view AS TABLE ci;
SET client_min_messages = debug1;
SELECT counts('prod', 'ci', '{id}');
SELECT counts('prod', 'ci');
RESET client_min_messages;

-- The same bytes in another column, and the same value in other bytes.
UPDATE ci SET b = a, a = NULL WHERE id = 1;
UPDATE ci SET id = 2.00 WHERE id = 2;
TABLE both_ways;

-- A key that repeats after it has matched, however it is spelt, and one that repeats on one side alone.
INSERT INTO ci VALUES (3.0, 3, NULL, 'row 3'), (-1, 0, 0, ''), (-1, 0, 0, '');
TABLE both_ways;

-- Values that are stored out of line.
UPDATE prod SET note = repeat('x', 9000) WHERE id IN (4, 5);
UPDATE ci SET note = repeat('x', 8999) || CASE id WHEN 4 THEN 'x' ELSE 'y' END WHERE id IN (4, 5);
TABLE both_ways;

-- A column's default is not in the rows that are older than the column.
ALTER TABLE prod ADD added int DEFAULT 1;
ALTER TABLE ci ADD added int DEFAULT 2;
UPDATE ci SET added = 1 WHERE id > 100;
CREATE OR REPLACE VIEW ci_view AS TABLE ci;
TABLE both_ways;

-- The same bytes under other names.
DROP TABLE ci CASCADE;
UPDATE prod SET b = CASE WHEN id <= 10 THEN -a ELSE a END;
CREATE TABLE ci AS SELECT id, a AS b, b AS a, note, added FROM prod;
SELECT counts('prod', 'ci', '{id}');

-- Where most rows differ, sifting would be in vain.
DROP TABLE ci;
CREATE TABLE ci AS SELECT id, a + 1 AS a, b, note, added FROM prod;
VACUUM FULL prod;
SET client_min_messages = debug1;
SELECT counts('prod', 'ci', '{id}');
RESET client_min_messages;

-- More keys than the memory has room for.
TRUNCATE prod, ci;
INSERT INTO prod SELECT i, i FROM generate_series(1, 30000) AS i;
INSERT INTO ci SELECT i, i + (i % 1000 = 0)::int FROM generate_series(30010, 11, -1) AS i;
ALTER TABLE prod DROP added;
ALTER TABLE ci DROP added;
SET dbt_state.work_mem = '64kB';
SELECT counts('prod', 'ci', '{id}');

SET client_min_messages = warning;
DROP SCHEMA diff_sifting CASCADE;
