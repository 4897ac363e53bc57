-- Users store these hashes, so no value in this file may ever change.
-- test/fixtures/hash_vectors.py works the same vectors out from the manual, without the extension.
CREATE TABLE vectors (expression text, hash uuid);
\copy vectors FROM 'test/fixtures/hash_vectors.tsv'
CREATE TYPE mood AS ENUM ('glad');
CREATE FUNCTION hash_of(expression text) RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    hash uuid;
BEGIN
    EXECUTE format('SELECT dbt_state_row_hash(ROW(%s))', expression) INTO hash;
    RETURN hash;
END $$;
SELECT count(*) AS vectors, array_agg(expression) FILTER (WHERE hash_of(expression) IS DISTINCT FROM hash) AS wrong FROM vectors;

SET TimeZone = 'Asia/Kathmandu';
SET DateStyle = 'SQL, DMY';
SET IntervalStyle = 'iso_8601';
SET extra_float_digits = -10;
SET bytea_output = 'escape';
SELECT array_agg(expression) AS wrong FROM vectors WHERE hash_of(expression) IS DISTINCT FROM hash;

SELECT dbt_state_row_hash(ROW(1, 'a'::text)), dbt_state_hash_values(1, 'a'::text), dbt_state_row_hash(NULL::vectors) AS of_null;

-- One call may meet records of several types, and a dropped column leaves no trace.
CREATE TABLE altered (a int, gone text, b text);
INSERT INTO altered VALUES (1, 'x', 'a');
ALTER TABLE altered DROP gone;
SELECT dbt_state_row_hash(CASE i WHEN 1 THEN ROW('a'::text) WHEN 2 THEN ROW(1.0, 'a'::varchar) END) = dbt_state_row_hash(altered) AS same
FROM altered, generate_series(1, 2) AS i;

-- A checksum ignores order, counts duplicates, and is the sum of the hashes.
CREATE TABLE numbers (n int) PARTITION BY HASH (n);
CREATE TABLE even PARTITION OF numbers FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE odd PARTITION OF numbers FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO numbers SELECT generate_series(1, 10000);
SELECT what, checksum FROM (
    SELECT 'none', dbt_state_checksum(t) FROM numbers t WHERE false UNION ALL
    SELECT 'one twice', dbt_state_checksum(t) FROM (VALUES (1), (1)) t UNION ALL
    SELECT 'a NULL row', dbt_state_checksum(NULL::numbers) UNION ALL
    SELECT 'all', dbt_state_checksum(t) FROM numbers t UNION ALL
    SELECT 'backwards', dbt_state_checksum(t ORDER BY n DESC) FROM numbers t UNION ALL
    SELECT 'summed', dbt_state_hash_sum(dbt_state_row_hash(t)) FROM numbers t UNION ALL
    SELECT 'in halves', dbt_state_hash_add((SELECT dbt_state_checksum(t) FROM even t), (SELECT dbt_state_checksum(t) FROM odd t))
) AS checksums (what, checksum) ORDER BY 2, 1;
SELECT n, dbt_state_checksum(t) OVER (ORDER BY n) FROM (VALUES (1), (2)) AS t (n);

-- It can be computed in parts.
SET enable_partitionwise_aggregate = on;
SET max_parallel_workers_per_gather = 0;
EXPLAIN (COSTS OFF) SELECT dbt_state_checksum(ROW(n)) FROM numbers;
SELECT dbt_state_checksum(ROW(n)) FROM numbers;
SET max_parallel_workers_per_gather = 2;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
SET enable_partitionwise_aggregate = off;
EXPLAIN (COSTS OFF) SELECT dbt_state_checksum(t) FROM numbers t;
SELECT dbt_state_checksum(t) FROM numbers t;

DROP TABLE vectors, altered, numbers;
DROP TYPE mood;
DROP FUNCTION hash_of;
