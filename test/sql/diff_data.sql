-- Valid data of unusual kinds, and the caller's settings.
CREATE SCHEMA diff_data;
SET search_path = diff_data, public;

-- A view computes what it would for the caller.
SET TimeZone = 'America/New_York';
CREATE TABLE hours AS SELECT i AS id, timestamptz '2026-01-01 00:00Z' + i * interval '1 hour' AS at FROM generate_series(1, 48) AS i;
CREATE VIEW local_days AS SELECT id, at::date AS day, at::text AS printed FROM hours;
CREATE VIEW utc_days AS SELECT id, (at AT TIME ZONE 'UTC')::date AS day, at::text AS printed FROM hours;
SET DateStyle = 'SQL, DMY';
CREATE TABLE stored_days AS TABLE local_days;
SELECT counts('local_days', 'utc_days', '{id}'), counts('local_days', 'stored_days', '{id}');

-- But values and windows mean the same under any settings.
CREATE VIEW as_utc_text AS SELECT id, to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS"+00"') AS at FROM hours;
CREATE VIEW second_day AS SELECT * FROM hours WHERE id >= 24;
SELECT counts('hours', 'as_utc_text', '{id}'), status, identical FROM dbt_state_diff_summary('hours', 'second_day', '{id}', 'at');
SELECT current_setting('TimeZone') AS zone, timestamptz '2026-01-02 00:00Z' AS printed;
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

-- json that jsonb cannot hold compares by its text, also inside other values.
CREATE TYPE wrapped AS (j json);
SELECT differences(
    $$VALUES (1, '"\ud83d"'::json), (2, '1e999999'), (3, '1e999999'), (4, '{"a": "\udc00"}'), (5, '[1e-99999]')$$,
    $$VALUES (1, '"\ud83d"'::json), (2, '2e999999'), (3, '"1e999999"'), (4, '{"a": 1}'), (5, '[1e-99999]')$$, '{column1}');
SELECT differences($$SELECT ARRAY['1e999999'::json] AS a, ROW('"\u0000"')::wrapped AS w$$,
                   $$SELECT ARRAY['1'::json] AS a, ROW('1')::wrapped AS w$$);

-- Dates go on after the last timestamp.
CREATE TABLE prod AS SELECT * FROM (VALUES (1, date '2026-01-01'), (2, '300000-01-01'), (3, '400000-01-01')) AS v (id, day);
CREATE TABLE ci AS TABLE prod;
\set outcome 'SELECT status, identical, modified, window_end, prod_outside_window FROM dbt_state_diff_summary(''prod'', ''ci'', ''{id}'', ''day'')'
:outcome;
DELETE FROM ci WHERE id = 1;
UPDATE ci SET day = day + 1 WHERE id = 3;
:outcome;
TRUNCATE ci;
INSERT INTO ci VALUES (1, '2026-01-01');
:outcome;
DROP TABLE prod, ci;

-- An absolute tolerance reaches where no fraction does, and holds for integers too.
CREATE FUNCTION is_near(prod text, ci text, distance float8, fraction float8) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    status text;
BEGIN
    EXECUTE format('CREATE TABLE prod AS SELECT 1 AS id, %s AS v; CREATE TABLE ci AS SELECT 1 AS id, %s AS v', prod, ci);
    status := (SELECT d.status FROM dbt_state_diff('prod', 'ci', '{id}', tolerance => fraction, absolute_tolerance => distance) AS d);
    DROP TABLE prod, ci;
    RETURN status IS NULL;
END $$;
SELECT prod, ci, distance, fraction, is_near(prod, ci, distance, fraction)
FROM (VALUES ('0::float8', '0.1::float8 + 0.2 - 0.3', 1e-9::float8, 0::float8), ('0::float8', '1e-8::float8', 1e-9, 0),
             ('1.00', '1.01', 0.01, 0), ('1.00', '1.011', 0.01, 0), ('100', '101', 1, 0), ('100', '102', 1, 0.5),
             ('1000.0', '1005.0', 0.01, 0.01), ('round(1, 90) / 3', 'round(1, 70) / 3', 1e-9, 0),
             ('1e60 + 0.5', '1e60 + 1.5', 0.1, 0), ('NULL::float8', '0::float8', 1, 0),
             ($$'NaN'::numeric$$, '0.0', 1e300, 0), ($$'1'::text$$, $$'2'::text$$, 5, 0)) AS cases (prod, ci, distance, fraction);

-- A review's samples cut long values, and say so.  dbt_state_diff returns them whole.
CREATE TABLE prod AS SELECT 1 AS id, 1 AS n, repeat('é', 500000) AS body, array_fill(1, '{5000}') AS numbers;
CREATE TABLE ci AS SELECT id, 2 AS n, body, numbers FROM prod;
SELECT length(ci_row ->> 'body') AS body, jsonb_array_length(ci_row -> 'numbers') AS numbers FROM dbt_state_diff('prod', 'ci', '{id}');
CREATE FUNCTION built_as(name text) RETURNS jsonb LANGUAGE sql AS $$
    SELECT manifest(node('model.p.m', more => jsonb_build_object(
        'database', current_database(), 'schema', 'diff_data', 'alias', name, 'raw_code', name,
        'config', '{"enabled": true, "materialized": "table", "unique_key": "id"}'::jsonb)))
$$;
SELECT status, length(shown ->> 'body'), right(shown ->> 'body', 30) AS body, right(shown ->> 'numbers', 28) AS numbers
FROM dbt_state_compare(built_as('prod'), built_as('ci'), sample => 1), jsonb_extract_path(samples, '0', 'ci_row') AS shown;

-- Running out of disk is not one model's error.
INSERT INTO prod SELECT i, i FROM generate_series(2, 20000) AS i;
SET dbt_state.work_mem = '64kB';
SET temp_file_limit = 0;
SELECT left(failure($$SELECT dbt_state_compare(built_as('prod'), built_as('ci'))$$), 5) AS sqlstate;

SET client_min_messages = warning;
DROP SCHEMA diff_data CASCADE;
