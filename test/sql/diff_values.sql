-- When two values are equal.  Each pair is compared as a column, as a key and with no key.
CREATE SCHEMA diff_values;
SET search_path = diff_values, public;
SET client_min_messages = error;

CREATE TYPE pair AS (n numeric, t text);
CREATE TYPE twin AS (n int, t varchar);
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE humor AS ENUM ('glad', 'sad');
CREATE DOMAIN price AS numeric CHECK (VALUE >= 0);
CREATE DOMAIN prices AS price[];
CREATE DOMAIN document AS json;

CREATE FUNCTION verdict(prod text, ci text, tolerance float8 DEFAULT 0) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    answers bigint[];
BEGIN
    EXECUTE format('CREATE TABLE prod AS SELECT 1 AS id, %s AS v', prod);
    EXECUTE format('CREATE TABLE ci AS SELECT 1 AS id, %s AS v', ci);
    answers := ARRAY[(dbt_state_diff_summary('prod', 'ci', '{id}', tolerance => tolerance)).identical,
                     1 - (SELECT count(*) FROM dbt_state_diff('prod', 'ci', '{id}', tolerance => tolerance))];
    IF tolerance = 0 THEN
        answers := answers || (dbt_state_diff_summary('prod', 'ci', '{v}')).identical
                           || (dbt_state_diff_summary('prod', 'ci')).identical;
    END IF;
    DROP TABLE prod, ci;
    RETURN CASE WHEN 1 = ALL (answers) THEN 'equal' WHEN 0 = ALL (answers) THEN 'unequal' ELSE answers::text END;
END $$;

CREATE TABLE cases (expected text, prod text, ci text);
COPY cases FROM stdin;
equal	1.0	1.00
equal	0.0	-0.000
equal	1e20	100000000000000000000.0
equal	1::int2	1::int8
equal	-9223372036854775808	-9223372036854775808.0
equal	10000::int	1e4
equal	0.1::float4	0.1
equal	0.1::float8	0.10
equal	0.1::float4	0.1::float8
equal	1e300::float8	1e300
equal	'-0'::float8	0::float8
equal	'-0'::float4	0
equal	'NaN'::float8	-'NaN'::float8
equal	'NaN'::float4	'NaN'::numeric
equal	'-Infinity'::float8	'-Infinity'::numeric
equal	repeat('7', 300)::numeric	(repeat('7', 300) || '.0')::numeric
equal	5::price	5
unequal	5.0	-5.0
unequal	0.5	-0.5
unequal	0.5	0.00005
unequal	1::int8	4294967296
unequal	18446744073709551616	0.0
unequal	18446744073709551615	-1.0
unequal	9007199254740993	9007199254740992::float8
unequal	0.1::float8 + 0.2::float8	0.3::float8
unequal	'Infinity'::numeric	'-Infinity'::numeric
unequal	'Infinity'::numeric	'NaN'::numeric
unequal	(repeat('7', 300) || '1')::numeric	(repeat('7', 300) || '2')::numeric
unequal	0	NULL::int
equal	'a'::char(5)	'a'::char(2)
equal	'a'::char(5)	'a'::text
equal	'a'::name	'a'::varchar
equal	'a' COLLATE "C"	'a' COLLATE "POSIX"
unequal	'a '::text	'a'::text
unequal	'a'::text	'A'::text
unequal	U&'\\00e9'::text	U&'e\\0301'::text
equal	repeat('toast', 100000)	repeat('toast', 100000)::varchar
equal	(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 999) i)	(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 999) i)
unequal	repeat('toast', 100000) || 'a'	repeat('toast', 100000) || 'b'
equal	'glad'::mood	'glad'::humor
equal	'glad'::mood	'glad'::text
unequal	'sad'::mood	'glad'::humor
equal	date '2026-01-01'	timestamp '2026-01-01'
equal	timestamp '2026-01-01 09:00'	timestamptz '2026-01-01 18:00+09'
equal	date 'infinity'	timestamptz 'infinity'
equal	date '5000000-01-01'	date '5000000-01-01'
unequal	date '5000000-01-01'	date '5000000-01-02'
unequal	date '2026-01-01'	timestamp '2026-01-01 00:00:00.000001'
unequal	interval '1 month'	interval '30 days'
unequal	interval '1 day'	interval '24 hours'
equal	interval '1 year'	interval '12 months'
unequal	timetz '12:00+00'	timetz '13:00+01'
unequal	time '12:00'	time '12:00:00.000001'
equal	'{"b": 1.0, "a": [true, null]}'::json	'{"a":[true,null],"b":1}'::jsonb
equal	'{"a": 1, "a": 2}'::document	'{ "a" : 2 }'::json
equal	'"\\u0000"'::json	'"\\u0000"'::json
unequal	'"\\u0000"'::json	'"\\\\u0000"'::json
unequal	'{}'::jsonb	'[]'::jsonb
unequal	'1'::jsonb	'[1]'::jsonb
unequal	'1'::jsonb	'"1"'::jsonb
unequal	'null'::jsonb	NULL::jsonb
unequal	'{"a": 1, "b": 2}'::jsonb	'{"a": 2, "b": 1}'::jsonb
unequal	'[[1], 2]'::jsonb	'[[1, 2]]'::jsonb
equal	'{1.0,NULL}'::numeric[]	'{1,NULL}'::int[]
equal	'{1.0}'::prices	'{1.00}'::numeric[]
equal	'{glad}'::mood[]	'{glad}'::humor[]
unequal	'{1,2}'::int[]	'{2,1}'::int[]
unequal	'{{1,2}}'::int[]	'{{1},{2}}'::int[]
unequal	'[0:0]={1}'::int[]	'{1}'::int[]
unequal	'{}'::int[]	'{NULL}'::int[]
unequal	'{}'::int[]	NULL::int[]
equal	(1.0, 'a')::pair	(1, 'a')::twin
equal	ARRAY[(1.0, NULL)::pair]	ARRAY[(1.00, NULL)::pair]
unequal	(1, NULL)::pair	(1, '')::pair
unequal	(NULL, NULL)::pair	NULL::pair
equal	'[1,3)'::int4range	'[1,2]'::int8range
equal	'[1.0,)'::numrange	'[1.00,)'::numrange
equal	'{[1,2),[2,3)}'::int4multirange	'{[1,3)}'::int8multirange
unequal	'[1,2)'::numrange	'[1,2]'::numrange
unequal	'empty'::numrange	'(,)'::numrange
unequal	'[1,2)'::int4range	'{[1,2)}'::int4multirange
equal	point(1, 0.1)	point(1.0, 0.1)
unequal	point(1, 0.1)	point(1, 0.1000000000000001)
unequal	box '(2,2),(0,0)'	box '(4,1),(0,0)'
unequal	1::money	2::money
unequal	'\\x00'::bytea	''::bytea
unequal	'10.0.0.1/8'::inet	'10.0.0.1/16'::inet
unequal	B'1'	B'10'
equal	'pg_class'::regclass	'pg_class'::regclass
equal	42	'42'::text
equal	true	'true'::text
equal	md5('')::uuid	md5('')::uuid::text
equal	timestamptz '2026-01-01 09:00+09'	'2026-01-01 00:00:00+00'::text
equal	'{1,2}'::int[]	'{1,2}'::text[]
unequal	42	'042'::text
unequal	true	'\\x01'::bytea
unequal	1::money	time '00:00:00.0001'
\.

-- No setting of the session matters.
SET TimeZone = 'Asia/Tokyo';
SET DateStyle = 'German';
SET extra_float_digits = -5;
SELECT count(*) AS cases, array_agg(cases) FILTER (WHERE verdict(prod, ci) <> expected) AS wrong FROM cases;
SELECT differences($$SELECT timestamptz '2026-01-01 09:00+09' AS t, 0.1::float8 + 0.2 AS f, interval '1 day' AS i$$,
                   $$SELECT now() AS t, 0::float8 AS f, interval '0' AS i LIMIT 0$$);
SELECT current_setting('TimeZone') AS zone, current_setting('DateStyle') AS style;
RESET extra_float_digits;

-- A tolerance is a fraction of the larger value.  It is for floats and numerics only.
SELECT prod, ci, tolerance, verdict(prod, ci, tolerance)
FROM (VALUES ('0.99', '1.00', 0.01), ('0.9899', '1.00', 0.01), ('-99.0', '-100', 0.01), ('-1.0', '1.0', 0.5),
             ('0.1::float8 + 0.2::float8', '0.3::float8', 1e-9), ('1::float8', '1.1::float8', 1e-9),
             ('0.1::float4', '0.1::float4::float8', 1e-6), ('0::float8', '1e-300::float8', 0.5),
             ('1e400', '1.001e400', 0.01), ('1e-16383', '2e-16383', 0.01),
             ('1.00000000000000000001', '1.0', 1e-19), ('1.00000000000000000001', '1.0', 1e-21),
             ('round(1, 90) / 3', 'round(1, 70) / 3', 1e-30),
             ('100', '101', 0.1), ('100', '101.0', 0.1), ('NULL::float8', '0::float8', 0.99),
             ($$'NaN'::float8$$, '1::float8', 0.99), ($$'Infinity'::float8$$, '1e308::float8', 0.99),
             ($$'Infinity'::numeric$$, '1.0', 0.99), ($$'NaN'::numeric$$, $$'NaN'::numeric$$, 0.1))
         AS tolerances (prod, ci, tolerance);

DROP SCHEMA diff_values CASCADE;
