-- How columns are matched and chosen.
CREATE SCHEMA diff_columns;
SET search_path = diff_columns, public;

CREATE TYPE mood AS ENUM ('glad');
CREATE TABLE prod (id int, old int, amount numeric(10, 2), code varchar(3), mood text, loaded_at date, note text);
CREATE TABLE ci (note text COLLATE "POSIX", loaded_at date, mood mood, code varchar(5), new int, amount float8, id int);
INSERT INTO prod VALUES (1, 0, 1.50, 'a', 'glad', '2026-01-01', 'n');
INSERT INTO ci VALUES ('n', '2026-01-02', 'glad', 'a', 7, 1.5, 1);
SELECT * FROM dbt_state_schema_diff('prod', 'ci');
SELECT changed_columns, prod_row, ci_row FROM dbt_state_diff('prod', 'ci', '{id}') \gx

-- Only the chosen columns count, for the rows and for the status.
SELECT columns, excluded, status, modified, columns_added, columns_removed, columns_retyped
FROM (VALUES (NULL, NULL), (NULL, '{loaded_at}'), (NULL, '{loaded_at,old,new,amount,code,mood}'),
             ('{note}', NULL), ('{note,new}', NULL), ('{note,loaded_at}', '{loaded_at}'), (NULL, '{}'))
         AS choices (columns, excluded),
     dbt_state_diff_summary('prod', 'ci', '{id}', columns => columns::text[], exclude_columns => excluded::text[]);

SELECT count(*) FROM dbt_state_diff('prod', 'ci', exclude_columns => '{loaded_at}');

-- Rows that have no column in common are not equal.
SELECT differences('SELECT 1 AS a', 'SELECT 1 AS b');

-- Names stay names.
CREATE TABLE "Prod; --" ("Order ID" int, "select" text, "say ""hi""" text, "金額" int, "a,b" int, "When" date);
CREATE TABLE "CI's table" (LIKE "Prod; --");
INSERT INTO "Prod; --" VALUES (1, 'a', 'a', 1, 1, '2026-01-01');
INSERT INTO "CI's table" VALUES (1, 'b', 'b', 2, 2, '2026-01-01');
SELECT row_key, changed_columns
FROM dbt_state_diff('"Prod; --"', '"CI''s table"', '{order id}', 'WHEN', exclude_columns => ARRAY['a,b']);

-- An exact name wins, and otherwise only one may match.
SELECT differences('SELECT 1 AS "ID", 1 AS "Id"', 'SELECT 1 AS "ID", 2 AS "Id"', '{ID}');
SELECT failure($$SELECT differences('SELECT 1 AS "ID", 1 AS "Id"', 'SELECT 1 AS "ID", 2 AS "Id"', '{id}')$$);

-- A name is cut to the length that Postgres keeps.
SET client_min_messages = warning;
SELECT count(*) FROM differences('SELECT 1 AS ' || repeat('x', 70), 'SELECT 1 AS ' || repeat('x', 70), ARRAY[repeat('x', 70)]);

-- 1,500 columns, in a table and in a view, with little memory.
SELECT string_agg(format('(i + %s)::int AS c%1$s', n), ', ') AS outputs FROM generate_series(1, 1500) AS n \gset
CREATE TABLE wide_prod AS SELECT :outputs FROM generate_series(1, 200) AS i;
CREATE TABLE wide_ci AS TABLE wide_prod;
UPDATE wide_ci SET c1500 = 0, c777 = NULL WHERE c1 % 50 = 0;
CREATE VIEW wide_view AS TABLE wide_ci;
SET dbt_state.work_mem = '64kB';
SELECT identical, changed_columns FROM dbt_state_diff_summary('wide_prod', 'wide_ci', '{c1}');
SELECT row_key, changed_columns, ci_row -> 'c1499' FROM dbt_state_diff('wide_prod', 'wide_view', '{c1}');
SELECT counts('wide_prod', 'wide_ci');

DROP SCHEMA diff_columns CASCADE;
