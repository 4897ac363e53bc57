-- How rows pair off.  differences() lists them, and counts() gives the summary's figures.
CREATE SCHEMA diff_rows;
SET search_path = diff_rows, public;

CREATE TABLE prod (id int, name text, amount numeric);
CREATE TABLE ci (LIKE prod);
SELECT counts('prod', 'ci', '{id}') AS two_empty_sides;
INSERT INTO prod VALUES (1, 'same', 1), (2, 'modified', 2), (3, 'removed', 3);
SELECT counts('prod', 'ci', '{id}') AS empty_ci, counts('ci', 'prod', '{id}') AS empty_prod;
INSERT INTO ci VALUES (4, 'added', 4), (2, 'Modified', 20), (1, 'same', 1);
SELECT * FROM dbt_state_diff('prod', 'ci', '{id}');
SELECT * FROM dbt_state_diff_summary('prod', 'ci', '{id}') \gx

-- With no key the whole row is the key, so nothing is modified.
SELECT status, row_key FROM dbt_state_diff('prod', 'ci') ORDER BY 1, 2;

-- NULL keys match each other, also as part of a key.
SELECT differences($$VALUES (NULL::int, 1), (1, 1)$$, $$VALUES (NULL::int, 2), (1, 1)$$, '{column1}');
SELECT differences($$VALUES (1, NULL, 'a'), (NULL, 1, 'b'), (NULL, NULL, 'c')$$,
                   $$VALUES (1, NULL, 'b'), (NULL, 1, 'b'), (NULL, NULL, 'c')$$, '{column1,column2}');

-- Where a key repeats, equal rows pair off and the others are added or removed.
TRUNCATE prod, ci;
INSERT INTO prod VALUES (1, 'a'), (1, 'a'), (1, 'b'), (2, 'a'), (3, 'a'), (3, 'a'), (4, 'a');
INSERT INTO ci VALUES (1, 'a'), (1, 'c'), (2, 'b'), (2, 'c'), (3, 'a'), (3, 'a'), (4, 'b');
SELECT status, prod_row, ci_row FROM dbt_state_diff('prod', 'ci', '{id}', exclude_columns => '{amount}');
SELECT counts('prod', 'ci', '{id}') AS with_key, counts('prod', 'ci') AS without;

-- Doubled rows do not cancel, and values do not run into each other.
SELECT differences($$VALUES (1), (1), (3)$$, $$VALUES (2), (2), (3)$$);
SELECT differences($$VALUES ('a-b', 'c')$$, $$VALUES ('a', 'b-c')$$);
SELECT differences($$VALUES ('ab', '')$$, $$VALUES ('a', 'b')$$, '{column1,column2}');

-- NULL is neither an empty string nor a missing row.
SELECT differences($$VALUES (1, NULL)$$, $$VALUES (1, '')$$, '{column1}');
SELECT differences($$VALUES (NULL)$$, $$VALUES (NULL) LIMIT 0$$);

-- A sample is the lowest keys of each status, wherever the rows lie.
TRUNCATE prod, ci;
INSERT INTO prod SELECT i, 'x', i FROM generate_series(1, 3000) AS i ORDER BY md5(i::text);
INSERT INTO ci SELECT i, 'x', i + i % 2 FROM generate_series(4000, 1001, -1) AS i;
SELECT status, row_key FROM dbt_state_diff('prod', 'ci', '{id}', sample => 2);
SELECT count(*) FROM dbt_state_diff('prod', 'ci', '{id}', sample => 0);
SELECT status, count(*) FROM dbt_state_diff('prod', 'ci', '{id}', sample => 9223372036854775806) GROUP BY 1 ORDER BY 1;

-- Every kind of relation gives the same rows.
CREATE VIEW as_view AS TABLE ci;
CREATE MATERIALIZED VIEW as_materialized AS TABLE ci;
CREATE TEMPORARY TABLE as_temporary AS TABLE ci;
CREATE TABLE as_partitioned (LIKE ci) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF as_partitioned FOR VALUES FROM (0) TO (2000);
CREATE TABLE high (gone int, amount numeric, name text, id int);
ALTER TABLE high DROP gone;
ALTER TABLE as_partitioned ATTACH PARTITION high DEFAULT;
INSERT INTO as_partitioned TABLE ci;
CREATE TABLE as_parent AS SELECT * FROM ci WHERE id < 2000;
CREATE TABLE child (more int) INHERITS (as_parent);
INSERT INTO child SELECT * FROM ci WHERE id >= 2000;
SELECT kind, counts('prod', kind, '{id}'),
       ARRAY(SELECT d FROM dbt_state_diff('prod', kind, '{id}') AS d) =
       ARRAY(SELECT d FROM dbt_state_diff('prod', 'ci', '{id}') AS d) AS same_rows
FROM unnest('{as_view,as_materialized,as_temporary,as_partitioned,as_parent}'::regclass[]) AS kind;

-- A view is read once, so the row that is shown is the row that was compared.
CREATE SEQUENCE reads;
CREATE VIEW restless AS SELECT 1 AS id, 'x' AS name, nextval('reads')::numeric + 10 AS amount;
SELECT prod_row, ci_row, currval('reads') FROM dbt_state_diff('prod', 'restless', '{id}') WHERE status = 'modified';

-- It sees the transaction's own changes, and needs to make none.
BEGIN;
DELETE FROM as_partitioned WHERE id = 1001;
SET TRANSACTION READ ONLY;
SELECT counts('ci', 'as_partitioned', '{id}');
ROLLBACK;

SELECT counts('ci', 'ci');

DROP TABLE as_temporary;
SET client_min_messages = warning;
DROP SCHEMA diff_rows CASCADE;
