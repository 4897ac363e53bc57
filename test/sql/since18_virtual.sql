-- The virtual generated columns of PostgreSQL 18.  Their values are not in the stored row.
\i test/review.psql
CREATE TABLE prod.m (id int PRIMARY KEY, amount int, total int GENERATED ALWAYS AS (amount * 2) VIRTUAL,
                     at timestamp GENERATED ALWAYS AS (timestamp '2026-01-01' + id * interval '1 day') VIRTUAL);
CREATE TABLE ci.m (id int PRIMARY KEY, amount int, total int GENERATED ALWAYS AS (amount * 3) VIRTUAL,
                   at timestamp GENERATED ALWAYS AS (timestamp '2026-01-01' + id * interval '1 day') VIRTUAL);
INSERT INTO prod.m SELECT i, i - 1 FROM generate_series(1, 5000) AS i;
INSERT INTO ci.m SELECT id, amount FROM prod.m;
CREATE TABLE stored AS TABLE prod.m;

SELECT 'identical', status FROM dbt_state_diff_summary('prod.m', 'stored', '{id}');
SELECT '4999 totals', modified, changed_columns FROM dbt_state_diff_summary('prod.m', 'ci.m', '{id}');
SELECT '4999 each', added, removed FROM dbt_state_diff_summary('prod.m', 'ci.m');
SELECT '2 totals', modified FROM dbt_state_diff_summary('prod.m', 'ci.m', '{id}', 'at', until => '2026-01-04');
SELECT 'as the key', status FROM dbt_state_diff_summary('prod.m', 'stored', '{total}');
SELECT prod_row -> 'total', ci_row -> 'total' FROM dbt_state_diff('prod.m', 'ci.m', '{id}') WHERE row_key = '{"id": 3}';
SELECT 'one checksum', (SELECT dbt_state_checksum(m) FROM prod.m) = (SELECT dbt_state_checksum(stored) FROM stored);

-- A preview reads them, and the analysis tells them from other columns.
SELECT new, status FROM unnest(ARRAY['amount * 2', 'amount']) AS new,
     dbt_state_preview(project('prod', compiled('reader', 'select id, total from prod.m')),
                       project('ci', compiled('reader', format('select id, %s as total from prod.m', new))));
\i test/review_end.psql
