-- dbt_state_read_json, held against the cast to jsonb.
CREATE FUNCTION pg_temp.read(contents text) RETURNS jsonb
RETURN dbt_state_read_json(convert_to(contents, 'UTF8'), 'm.json');

CREATE FUNCTION pg_temp.fault(contents bytea) RETURNS text
RETURN failure(format('SELECT dbt_state_read_json(%L, ''m.json'')', contents));

-- Equal results have the same bytes too, so that a file and a stored artifact compare quickly.
CREATE FUNCTION pg_temp.against_cast(contents text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    expected jsonb;
BEGIN
    BEGIN
        expected := contents::jsonb;
    EXCEPTION WHEN data_exception THEN
        RETURN CASE WHEN pg_temp.fault(convert_to(contents, 'UTF8')) ~ '^22023 \| .*: line \d+, column \d+: ' THEN 'both refuse'
                    WHEN contents ~* '\\u(0000|d[89a-f])' THEN 'has an escape that the cast lacks'
                    ELSE 'wrongly accepted: ' || left(contents, 200) END;
    END;
    RETURN CASE WHEN record_image_eq(ROW(pg_temp.read(contents)), ROW(expected)) THEN 'same bytes'
                ELSE 'differs: ' || left(contents, 200) END;
END $$;

SELECT pg_temp.against_cast(doc::text), pg_temp.against_cast(jsonb_pretty(doc))
FROM artifacts WHERE name IN ('prod', 'run_results', 'answers');

-- Random documents.  Keys are often repeated, and often differ only after their first bytes.
CREATE FUNCTION pg_temp.one_of(VARIADIC choices text[]) RETURNS text
RETURN choices[1 + floor(random() * cardinality(choices))];

CREATE FUNCTION pg_temp.random_text(most int, VARIADIC pieces text[]) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(pg_temp.one_of(VARIADIC pieces), ''), '')
    FROM generate_series(1, floor(random() * (most + 1))::int)
$$;

CREATE FUNCTION pg_temp.random_json(depth int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    kind float8 := random() * CASE WHEN depth > 0 THEN 5 ELSE 3 END;
    space text := pg_temp.one_of('', '', '', ' ', ' ', E'\r\n\t ');
    children int := floor(random() * CASE WHEN random() < 0.1 THEN 80 ELSE 6 END);
    child_depth int := CASE WHEN children > 6 THEN least(depth - 1, 1) ELSE depth - 1 END;
BEGIN
    IF kind < 1 THEN
        RETURN pg_temp.one_of('null', 'true', 'false') || space;
    ELSIF kind < 2 THEN
        RETURN space || pg_temp.one_of('', '-') || pg_temp.one_of('0', '1' || pg_temp.random_text(22, '0', '9', '5'))
               || pg_temp.one_of('', '', '.0', '.250') || pg_temp.one_of('', '', '', 'e2', 'E-70', 'e+300');
    ELSIF kind < 3 THEN
        RETURN '"' || pg_temp.random_text(8, 'a', 'select ', 'coalesce(amount, 0)', '\n', '\"', '\\', '\/', '\b\f\r\t', E'\x7f',
                                          'é', '注文', '😀', '\u0001', '\u00e9', '\u6CE8', '\ud83d\uDE00') || '"';
    ELSIF kind < 4 THEN
        RETURN format('[%s%s]', space, (SELECT string_agg(pg_temp.random_json(child_depth), ',') FROM generate_series(1, children)));
    END IF;
    RETURN format('{%s%s}', space, (
        SELECT string_agg(format('"%s"%s:%s', pg_temp.random_text(3, 'a', 'b', '\u0061', 'é', 'name'), space,
                                 pg_temp.random_json(child_depth)), ',')
        FROM generate_series(1, children)));
END $$;

SELECT setseed(0.13);
CREATE TEMPORARY TABLE documents AS SELECT pg_temp.random_json(4) AS contents FROM generate_series(1, 1500);
SELECT pg_temp.against_cast(contents), count(*) FROM documents GROUP BY 1;
SELECT pg_temp.against_cast('[' || string_agg(contents, ',') || ']') AS all_in_one FROM documents;

-- The same with one slip in each: both refuse it, or both read it alike.
SELECT outcome, count(*) > 100 AS often
FROM (SELECT overlay(contents PLACING pg_temp.one_of('', '"', '\', ',', ':', '[', ']', '{', '}', '0', '-', '.', 'e', 'x', ' ', E'\n')
                     FROM 1 + floor(random() * length(contents))::int FOR floor(random() * 2)::int) AS slipped
      FROM documents, generate_series(1, 2) WHERE length(contents) < 2000 OFFSET 0) AS slips,
     pg_temp.against_cast(slipped) AS outcome
WHERE outcome <> 'has an escape that the cast lacks' GROUP BY 1 ORDER BY 1;

-- Each special byte at each place in a word, and around the end of a stretch of a long string.
SELECT pg_temp.against_cast('"' || repeat('x', before) || special || repeat('y', after) || '"'), count(*)
FROM unnest(ARRAY['', '\n', '注', '😀é', '\ud83d\ude00', E'\n', '"', '\']) AS special, unnest('{0,1,9}'::int[]) AS after,
     (SELECT generate_series(0, 17) UNION ALL SELECT generate_series(4090, 4100)) AS lengths (before)
GROUP BY 1 ORDER BY 1;

SELECT name, pg_temp.against_cast(contents) FROM (VALUES
    ('many keys', (SELECT '{' || string_agg(format('"model.shop.m_%s": %s', i * 7919 % 20000, i), ',') || '}' FROM generate_series(1, 30000) AS i)),
    ('larger as jsonb', '[' || repeat('0,[],', 20000) || '1]'),
    ('long wide string', '"' || repeat('注文é', 5000) || '"'),
    ('edges of integers', '[-0, 999999999999999999, -999999999999999999, 9223372036854775808, -9223372036854775809, 0e0, -0.0]'),
    ('edges of numeric', '[1e131071, 1e-16383]'),
    ('deepest', repeat('[{"a":', 500) || '1' || repeat('}]', 500))) AS cases (name, contents);

-- What Python writes, and the cast refuses.
SELECT contents, pg_temp.read(contents) FROM unnest(ARRAY[
    '[NaN, Infinity, -Infinity]', 'NaN', '{"a\u0000b": "\u0000"}', '"\ud83d"', '"\ude00\ud83d"', '"\ud83d\ud83d\ude00"',
    '"\ud83d\n\ud83d\u0041"', '"\\u0000 NaN"']) AS contents;

-- A byte order mark and Windows line ends, and a backslash under either reading of SQL's strings.
SELECT dbt_state_read_json('\xefbbbf7b7d0d0a', 'm.json');
SET standard_conforming_strings = off;
SELECT dbt_state_read_json(decode('efbbbf225c5c5c6e22', 'hex'), 'm.json');
RESET standard_conforming_strings;

-- A fault is placed by line and character, and nothing is quoted.
SELECT contents, pg_temp.fault(convert_to(replace(contents, '¶', E'\n'), 'UTF8')) FROM unnest(ARRAY[
    '', ' ¶', '{"secret": "hunter2', '{¶ "注文": hunter2}', '{"a": 1,}', '{''a'': 1}', '{"a" 1}', '{"a": 1 "b": 2}', '[1,]', '[1 2]', '[1', '{} {}',
    'nul', 'nulls', 'nan', '-Inf', '01', '-', '1.', '1e+', '[1e131072]', '1e99999999999999999999', '"a¶b"', '"\x41"', '"\', '"\u12"', '"\ud83d\u12"']) AS contents;
SELECT name, pg_temp.fault(contents) FROM (VALUES
    ('Latin-1', '\x22636166e922'::bytea), ('cut character', '\x22e6b3'), ('overlong', '\x22c0af22'), ('surrogate', '\x22eda0bd22'),
    ('past U+10FFFF', '\x22f490808022'), ('zero byte', '\x22610022'), ('UTF-16', '\xfffe7b007d00'), ('UTF-16, unmarked', '\x7b007d00'),
    ('after a mark', '\xefbbbf5b78'), ('NULL', NULL)) AS cases (name, contents);
SELECT failure($$SELECT dbt_state_read_json('[', NULL)$$);

-- The limits.  Each zero takes 12 bytes as jsonb.
SELECT pg_temp.fault(convert_to(repeat('[', 1001) || repeat(']', 1001), 'UTF8'));
SELECT pg_temp.fault(convert_to(repeat('{"a":', 100000), 'UTF8'));
SELECT failure($$SELECT pg_temp.read('[' || repeat('0,', 23000000) || '0]')$$);

-- Other encodings convert what they can hold, and sort keys by their own bytes.
\set home :DBNAME
CREATE DATABASE regress_dbt_json TEMPLATE template0 ENCODING 'EUC_JP' LOCALE 'C';
\c regress_dbt_json
\encoding UTF8
CREATE EXTENSION dbt_state;
SELECT read, record_image_eq(ROW(read), ROW(contents::jsonb)) AS same_bytes
FROM (VALUES ('{"abc": "注文 \u6ce8", "注": 1}')) AS cases (contents), dbt_state_read_json(convert_to(contents, 'UTF8'), 'm.json') AS read;
SELECT dbt_state_read_json('\x22e6b3a8f09f988022', 'm.json');
SELECT dbt_state_read_json(convert_to('["\ud83d\ude00"]', 'UTF8'), 'm.json');
\c :home
DROP DATABASE regress_dbt_json;
CREATE DATABASE regress_dbt_json TEMPLATE template0 ENCODING 'SQL_ASCII' LOCALE 'C';
\c regress_dbt_json
\encoding UTF8
CREATE EXTENSION dbt_state;
SELECT dbt_state_read_json(convert_to('"注 \u6ce8"', 'UTF8'), 'm.json');
\c :home
DROP DATABASE regress_dbt_json;
