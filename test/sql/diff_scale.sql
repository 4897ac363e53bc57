-- Memory, temporary files, workers and progress.
CREATE SCHEMA diff_scale;
SET search_path = diff_scale, public;
CREATE TABLE prod AS SELECT i AS id, i % 7 AS kind, md5(i::text) AS note FROM generate_series(1, 100000) AS i;
CREATE TABLE ci AS SELECT id + 100 AS id, kind, note FROM prod WHERE id > 99900
UNION ALL SELECT id, kind, CASE WHEN id % 10 > 0 THEN note END FROM prod WHERE id > 50;
CREATE VIEW temporary_files AS SELECT count(*) FROM pg_ls_dir('base/pgsql_tmp', true, false);

-- What fits in memory writes no file.
SET temp_file_limit = 0;
SELECT counts('prod', 'ci', '{id}');

-- What does not stops cleanly at the limit on files, and otherwise gives the same answer.
SET dbt_state.work_mem = '64kB';
SELECT left(failure($$SELECT counts('prod', 'ci', '{id}')$$), 5) AS sqlstate;
TABLE temporary_files;
RESET temp_file_limit;
SELECT counts('prod', 'ci', '{id}');

-- One key for all rows, which no partitioning can split.
SELECT counts('prod', 'ci', '{kind}'), (SELECT count(*) FROM dbt_state_diff('prod', 'ci', '{kind}')) AS listed;
SELECT identical, added, removed FROM dbt_state_diff_summary('prod', 'ci', columns => '{kind}');

-- Repeated keys do not take a file each.
CREATE TABLE pairs AS SELECT i / 2 AS id FROM generate_series(0, 59) AS i;
CREATE TABLE no_pairs (id int);
SET log_temp_files = 0;
SET client_min_messages = log;
SELECT count(*) FROM dbt_state_diff('pairs', 'no_pairs', '{id}', sample => 1);
RESET client_min_messages;
RESET log_temp_files;

-- Workers, whether or not any can be started.
SET dbt_state.work_mem = '2MB';
SET min_parallel_table_scan_size = '1MB';
SET client_min_messages = debug1;
SELECT counts('prod', 'ci', '{id}');
SET max_parallel_workers = 0;
SELECT counts('prod', 'ci', '{id}');
RESET max_parallel_workers;
RESET client_min_messages;
SELECT status, row_key FROM dbt_state_diff('prod', 'ci', '{id}', sample => 1);

-- Memory does not grow with the rows.  The view looks at it now and then, as they are read.
CREATE FUNCTION look(i int) RETURNS int LANGUAGE sql AS $$
    SELECT set_config('regress.peak', greatest(sum(total_bytes), current_setting('regress.peak')::numeric)::text, false)
    FROM pg_backend_memory_contexts WHERE name LIKE 'dbt_state%';
    SELECT i
$$;
CREATE VIEW watched AS
SELECT CASE WHEN id % 10000 = 0 THEN look(id) ELSE id END AS id, kind, repeat(note, 1 + id % 20) AS note FROM prod;
SET regress.peak = 0;
SET dbt_state.work_mem = '1MB';
SELECT count(*) FROM dbt_state_diff('watched', 'ci', '{id}', sample => 1);
SELECT current_setting('regress.peak')::numeric BETWEEN 1 AND 1024 * 1024 AS within_the_setting;

-- A cancel leaves no file behind.
CREATE VIEW endless AS SELECT generate_series(1, 2000000000) AS id;
\set VERBOSITY terse
SET statement_timeout = '300ms';
SELECT counts('prod', 'endless', '{id}');
RESET statement_timeout;
TABLE temporary_files;

-- Progress comes as a notice, unless it is turned off.
CREATE VIEW slow AS SELECT 1 AS id FROM pg_sleep(1.6);
CREATE TABLE one AS SELECT 1 AS id;
SET dbt_state.progress_interval = '1500ms';
SELECT counts('slow', 'one');
SET dbt_state.progress_interval = 0;
SELECT counts('slow', 'one');

SET client_min_messages = warning;
DROP SCHEMA diff_scale CASCADE;
