-- The window of event times.
CREATE SCHEMA diff_window;
SET search_path = diff_window, public;
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

CREATE TABLE prod AS SELECT i AS id, timestamp '2026-01-01' + (i - 1) * interval '1 day' AS at, i AS amount
FROM generate_series(1, 30) AS i;
CREATE TABLE ci (LIKE prod);
CREATE FUNCTION outcome(since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL, ci regclass DEFAULT 'ci')
RETURNS TABLE (status text, prod_rows bigint, ci_rows bigint, identical bigint, window_start timestamptz,
               window_end timestamptz, prod_outside bigint, ci_outside bigint) LANGUAGE sql AS $$
    SELECT status, prod_rows, ci_rows, identical, window_start, window_end, prod_outside_window, ci_outside_window
    FROM dbt_state_diff_summary('prod', ci, '{id}', 'at', since => since, until => until)
$$;

-- An empty side has no window, so that it shows.
SELECT * FROM outcome();
SELECT * FROM dbt_state_overlap('prod', 'ci', 'at');

-- CI has the last 7 days, and one day more than prod.
INSERT INTO ci SELECT * FROM prod WHERE id > 23 UNION ALL VALUES (31, timestamp '2026-01-31', 31);
SELECT * FROM outcome();
SELECT * FROM dbt_state_overlap('prod', 'ci', 'at');
SELECT prod_outside_window, ci_outside_window FROM dbt_state_diff_summary('prod', 'ci', '{id}', 'at', count_outside => false);

-- since and until each replace an end.
SELECT since, until, o.status, o.prod_rows, o.ci_rows, o.window_start, o.window_end
FROM (VALUES ('2026-01-20', NULL), (NULL, '2026-01-25'), ('-infinity', 'infinity'), ('2026-03-01', NULL),
             ('2025-01-01', '2025-02-01')) AS ends (since, until),
     outcome(since::timestamptz, until::timestamptz) AS o;

-- CI lost its newest days.
DELETE FROM ci WHERE id > 28;
SELECT * FROM outcome();
SELECT count(*) FROM dbt_state_diff('prod', 'ci', '{id}', 'at');
SELECT status, row_key FROM dbt_state_diff('prod', 'ci', '{id}', 'at', until => 'infinity');
SELECT status FROM outcome(until => '2026-01-28');

-- Nothing but a bound excuses CI's rows from before prod's earliest, or from the future.
BEGIN;
INSERT INTO ci SELECT * FROM prod WHERE id > 28;
INSERT INTO ci VALUES (40, now() + interval '1 year', 0);
SELECT status, ci_outside, (SELECT status FROM outcome(until => now())) AS bounded FROM outcome();
SELECT count(*) FROM dbt_state_diff('prod', 'ci', '{id}', 'at');
DELETE FROM ci WHERE id = 40;
INSERT INTO ci SELECT * FROM prod WHERE id <= 23 UNION ALL VALUES (0, timestamp '2025-12-31', 0);
SELECT status, ci_outside, (SELECT status FROM outcome(since => '2026-01-01')) AS bounded,
       (SELECT status FROM outcome(until => '2026-01-30')) AS other_end
FROM outcome();

-- A window that holds only rows with no time has compared nothing.
INSERT INTO prod VALUES (100, NULL, 1);
INSERT INTO ci VALUES (100, NULL, 1);
SELECT status FROM outcome('2030-01-01', '2030-02-01') UNION ALL SELECT status FROM outcome('2026-01-05 01:00', '2026-01-05 02:00');
ROLLBACK;

-- Rows with no event time are always compared.
INSERT INTO prod VALUES (100, NULL, 1);
SELECT * FROM outcome();
UPDATE ci SET at = at + interval '1 year';
SELECT * FROM outcome();
SELECT * FROM dbt_state_overlap('prod', 'ci', 'at');
SELECT * FROM dbt_state_diff('prod', 'ci', '{id}', 'at');
UPDATE ci SET at = NULL;
SELECT * FROM outcome();
DELETE FROM prod WHERE id = 100;

-- Infinite times are times.
TRUNCATE ci;
INSERT INTO prod VALUES (0, '-infinity', 0), (99, 'infinity', 0);
INSERT INTO ci SELECT * FROM prod WHERE id > 23;
SELECT * FROM outcome();
DELETE FROM prod WHERE NOT isfinite(at);
DELETE FROM ci WHERE NOT isfinite(at);

-- Dates and timestamps are in UTC, whatever the session's zone.
CREATE DOMAIN day AS date;
CREATE TABLE dates AS SELECT id, at::day, amount FROM ci;
CREATE TABLE instants AS SELECT id, at AT TIME ZONE 'UTC' AS at, amount FROM ci;
SELECT zone, ci, o.identical, o.prod_outside, o.window_start AT TIME ZONE 'UTC' AS start,
       (outcome(since => '2026-01-28 00:00:01+00', ci => ci)).ci_rows AS after_midnight
FROM unnest('{Pacific/Kiritimati,America/Los_Angeles}'::text[]) AS zone, unnest('{dates,instants}'::regclass[]) AS ci,
     outcome(nullif(set_config('TimeZone', zone, false), zone)::timestamptz, ci => ci) AS o;
SET TimeZone = 'UTC';

-- With an index or partitions, and no count of the rest, only the window's rows are read.
TRUNCATE prod, ci;
INSERT INTO prod SELECT i, timestamp '2026-01-01' + i % 30 * interval '1 day', i FROM generate_series(1, 30000) AS i;
INSERT INTO ci SELECT * FROM prod WHERE at >= '2026-01-24';
CREATE TABLE indexed AS TABLE prod;
CREATE INDEX ON indexed (at);
CREATE TABLE partitioned (LIKE prod) PARTITION BY RANGE (at);
CREATE TABLE early PARTITION OF partitioned FOR VALUES FROM (MINVALUE) TO ('2026-01-24');
CREATE TABLE late PARTITION OF partitioned FOR VALUES FROM ('2026-01-24') TO (MAXVALUE);
INSERT INTO partitioned TABLE prod;
ANALYZE indexed, partitioned;
CREATE FUNCTION rows_read(relid regclass) RETURNS bigint LANGUAGE sql AS $$
    SELECT seq_tup_read + coalesce(idx_tup_fetch, 0) FROM pg_stat_xact_user_tables AS s WHERE s.relid = rows_read.relid
$$;
BEGIN;
SELECT rows_read('indexed') AS indexed, rows_read('early') AS early \gset
SELECT s.status, s.prod_rows, s.window_start, s.window_end
FROM unnest('{prod,indexed,partitioned}'::regclass[]) AS prod,
     dbt_state_diff_summary(prod, 'ci', '{id}', 'at', count_outside => false) AS s;
SELECT rows_read('indexed') - :indexed BETWEEN 7000 AND 7010 AS only_the_window, rows_read('early') - :early AS early_rows;
COMMIT;

-- The shortcut still sees that CI is behind, or elsewhere.
DELETE FROM ci WHERE at = '2026-01-30';
SELECT status FROM dbt_state_diff_summary('partitioned', 'ci', '{id}', 'at', count_outside => false);
UPDATE ci SET at = at - interval '1 year';
SELECT status FROM dbt_state_diff_summary('partitioned', 'ci', '{id}', 'at', count_outside => false);

SET client_min_messages = warning;
DROP SCHEMA diff_window CASCADE;
