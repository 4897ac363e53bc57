-- Random pairs of tables over random types, with every count and row held against plain SQL.
\set trials `test -n "$VALGRIND" && echo 10 || echo 40`
CREATE SCHEMA diff_random;
SET search_path = diff_random, public;
SET client_min_messages = warning;
SET check_function_bodies = off;
SET TimeZone = 'UTC';
SET IntervalStyle = 'postgres';
CREATE TYPE mood AS ENUM ('a', 'b', 'c');
CREATE TYPE pair AS (n numeric, t text);

-- Each makes a value from an integer, and spells equal values differently by chance.
CREATE TABLE makers AS SELECT row_number() OVER () AS number, maker FROM unnest(ARRAY[
    '%s::int', '%s::int8 * -4294967296', 'round(%s / 4.0, 2 + (random() * 3)::int)', '%s * 1e30',
    '(%s - 2) * sign(random() - 0.5) ^ 2 / 3::float8', '(%s / 7.0)::float4', 'repeat(''ab'', %s %% 40)',
    'repeat(md5(%s::text), 20)', '(%s %% 10)::text::char(3)', '%s %% 2 = 0', 'md5(%s::text)::uuid', 'int4send(%s)',
    'date ''2026-01-01'' + %s', 'to_timestamp(%s * 0.5)', 'make_interval(days => %s)', 'time ''00:00'' + %s * interval ''1 s''',
    '(enum_range(NULL::mood))[1 + %s %% 3]', 'ARRAY[%s, NULL, 1.0]', 'ROW(round(%s, (random() * 2)::int), ''t'')::pair',
    'jsonb_build_object(''k'', round(%s, (random() * 2)::int), ''l'', ''[]''::jsonb)', 'int4range(0, %s)',
    'inet ''10.0.0.0'' + %s']) AS maker;

CREATE FUNCTION pick(below int) RETURNS int LANGUAGE sql AS 'SELECT floor(random() * below)::int';

-- Returns the key, which may be NULL.  Chance alone seldom gives modified rows, which need a key that is mostly unique.
CREATE FUNCTION make_tables(has_good_key boolean) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    width int := 1 + pick(5);
    row_count int := (ARRAY[0, 3, 50, 2500, 2500])[1 + pick(5)];
    spread int := (ARRAY[2, 40, 100000, 100000])[1 + pick(4)];
    outputs text;
BEGIN
    IF has_good_key THEN
        width := 3 + pick(3);
        row_count := 400;
        spread := 100000;
    END IF;
    DROP TABLE IF EXISTS seeds, prod, ci CASCADE;
    CREATE TABLE seeds AS
    SELECT ARRAY(SELECT nullif(pick(spread + i * 0), 1) FROM generate_series(1, width)) AS s FROM generate_series(1, row_count) AS i;
    SELECT string_agg(format('%s AS c%s', format(maker, format('s[%s]', n)), n), ', ' ORDER BY n) INTO outputs
    FROM (SELECT n, 1 + pick((SELECT count(*)::int FROM makers)) AS number FROM generate_series(1, width) AS n OFFSET 0) AS chosen
    JOIN makers USING (number);

    EXECUTE format('CREATE TABLE prod AS SELECT %s FROM seeds', outputs);
    DELETE FROM seeds WHERE random() < 0.05;
    INSERT INTO seeds SELECT s FROM seeds WHERE random() < 0.05;
    UPDATE seeds SET s[1 + pick(width)] = pick(spread) WHERE random() < 0.2;
    EXECUTE format('CREATE TABLE ci AS SELECT %s FROM seeds ORDER BY random()', outputs);
    CREATE VIEW ci_view AS TABLE ci;
    IF has_good_key THEN RETURN '{c1,c2}'; END IF;
    RETURN (SELECT array_agg('c' || n) FROM generate_series(1, pick(least(width, 2) + 1)) AS n);
END $$;

-- Leaves in "expected" each row that differs, with its status.  Returns the number of repeated keys.
CREATE FUNCTION work_out(key text[]) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    k text := format('ROW(%s)', coalesce(array_to_string(key, ', '), 't.*'));
    repeated bigint;
BEGIN
    DROP TABLE IF EXISTS expected;
    EXECUTE format($sql$
        CREATE TABLE expected AS
        WITH keys AS (SELECT %1$s AS k, 1 AS p, 0 AS c FROM prod t UNION ALL SELECT %1$s, 0, 1 FROM ci t),
             single AS (SELECT k FROM keys GROUP BY k HAVING sum(p) = 1 AND sum(c) = 1),
             leftover AS (SELECT 'removed' AS status, %1$s AS k, to_jsonb(t) AS r FROM (TABLE prod EXCEPT ALL TABLE ci) t
                          UNION ALL SELECT 'added', %1$s, to_jsonb(t) FROM (TABLE ci EXCEPT ALL TABLE prod) t)
        SELECT CASE WHEN is_single IS NULL THEN status ELSE 'modified' END AS status,
               (array_agg(r) FILTER (WHERE status = 'removed'))[1] AS prod_row,
               (array_agg(r) FILTER (WHERE status = 'added'))[1] AS ci_row
        FROM (SELECT *, row_number() OVER () AS n FROM leftover) AS l
        LEFT JOIN (SELECT k, true AS is_single FROM single) AS s USING (k)
        GROUP BY 1, k, CASE WHEN is_single IS NULL THEN n END$sql$, k);
    EXECUTE format('SELECT count(*) FROM (SELECT %1$s FROM prod t GROUP BY 1 HAVING count(*) > 1
                                          UNION SELECT %1$s FROM ci t GROUP BY 1 HAVING count(*) > 1) AS r', k) INTO repeated;
    RETURN repeated;
END $$;

CREATE FUNCTION agrees(ci regclass, key text[], repeated bigint) RETURNS boolean LANGUAGE sql AS $$
    WITH actual AS (SELECT status, prod_row, ci_row FROM dbt_state_diff('prod'::text::regclass, ci, key)),
         wanted AS (SELECT count(*) FILTER (WHERE status = 'modified') AS modified,
                           count(*) FILTER (WHERE status = 'added') AS added,
                           count(*) FILTER (WHERE status = 'removed') AS removed FROM expected)
    SELECT NOT EXISTS (TABLE actual EXCEPT ALL TABLE expected) AND NOT EXISTS (TABLE expected EXCEPT ALL TABLE actual)
           AND (s.modified, s.added, s.removed, s.nonunique_keys) = (w.modified, w.added, w.removed, repeated)
           AND s.prod_rows = (SELECT count(*) FROM prod) AND s.prod_rows = s.identical + s.modified + s.removed
           AND s.ci_rows = (SELECT count(*) FROM ci_view) AND s.ci_rows = s.identical + s.modified + s.added
           AND s.changed_columns = (SELECT coalesce(jsonb_object_agg(name, n), '{}') FROM (
                   SELECT name, count(*) AS n FROM expected, jsonb_object_keys(prod_row) AS name
                   WHERE status = 'modified' AND prod_row -> name <> ci_row -> name GROUP BY 1) AS by_column)
    FROM dbt_state_diff_summary('prod'::text::regclass, ci, key) AS s, wanted AS w
$$;

CREATE TABLE trials (trial int, memory text, agrees boolean, modified bigint, repeated bigint);
SET min_parallel_table_scan_size = 0;
CREATE PROCEDURE run(count int) LANGUAGE plpgsql AS $$
DECLARE
    key text[];
    repeated bigint;
    memory text;
BEGIN
    FOR trial IN 1..count LOOP
        PERFORM setseed(trial / 1000.0);
        key := make_tables(has_good_key => trial % 4 = 0);
        repeated := work_out(key);
        -- In memory; sorted on disk; and hashed by parallel workers.
        FOREACH memory IN ARRAY '{64MB,64kB,200kB}'::text[] LOOP
            PERFORM set_config('dbt_state.work_mem', memory, false);
            INSERT INTO trials SELECT trial, memory, agrees(CASE trial % 3 WHEN 0 THEN 'ci_view' ELSE 'ci' END::regclass, key, repeated),
                                      (SELECT count(*) FROM expected WHERE status = 'modified'), repeated;
        END LOOP;
        COMMIT;
    END LOOP;
END $$;
CALL run(:trials);
SELECT count(*) = 3 * :trials AS all_ran, array_agg((trial, memory)) FILTER (WHERE agrees IS NOT TRUE) AS wrong,
       sum(modified) > 10 * :trials AS some_modified, sum(repeated) > 10 * :trials AS some_repeated
FROM trials;

DROP SCHEMA diff_random CASCADE;
