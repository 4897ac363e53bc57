-- The totals that a review gathers from the blocks of a table are those that Postgres's aggregates give for a view of it.
\i test/review.psql
CREATE DOMAIN cents AS numeric(12, 2);
CREATE FUNCTION totals(materialized text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    profile jsonb;
BEGIN
    EXECUTE format('CREATE %1$s prod.m AS TABLE old; CREATE %1$s ci.m AS TABLE new', materialized);
    profile := dbt_state_review(project('prod', part('m', 'old', '{"unique_key": "id"}')), project('ci', part('m', 'new', '{"unique_key": "id"}')),
                                sample => 1, run_results => run()) #> '{models,0,profiles,x}';
    EXECUTE format('DROP %s prod.m, ci.m', materialized);
    RETURN concat_ws(' ', profile -> 'nulls', profile -> 'min', profile -> 'max', profile -> 'sum');
END $$;
CREATE FUNCTION both_ways(type text, old text[], new text[], copies int DEFAULT 1) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DROP TABLE IF EXISTS old, new;
                    CREATE TABLE old AS SELECT copy * 100 + n AS id, x::%1$s FROM unnest(%2$L::text[]) WITH ORDINALITY AS v (x, n), generate_series(1, %4$s) AS copy;
                    CREATE TABLE new AS SELECT copy * 100 + n AS id, x::%1$s FROM unnest(%3$L::text[]) WITH ORDINALITY AS v (x, n), generate_series(1, %4$s) AS copy',
                   type, old, new, copies);
    RETURN CASE WHEN totals('TABLE') = totals('VIEW') THEN 'agree: ' ELSE 'DISAGREE with ' || totals('VIEW') || ': ' END || totals('TABLE');
END $$;

SELECT type, both_ways(type, old::text[], new::text[]) FROM (VALUES
    ('int2', '{-32768,0,NULL}', '{32767,32767,1}'),
    ('int8', '{9223372036854775807,9223372036854775807}', '{-9223372036854775808,-9223372036854775808}'),
    ('int', '{NULL,NULL}', '{-1,NULL}'),
    ('numeric', '{0,-0.0001,1.50,10000}', '{0.00,0.0000000000000001,-9999999999999999.5,1e15}'),
    ('numeric', '{1e16,1}', '{0.00000000000000001,1}'),
    ('numeric', '{NaN,1}', '{-Infinity,1}'),
    ('review.cents', '{-0.05,0.05}', '{-0.5,-12345678.9}'),
    ('float4', '{0.1,0.2}', '{-1e30,16777217}'),
    ('float8', '{0.1,0.2,-1e-9}', '{NaN,1,Infinity}'),
    ('date', '{2026-01-01,infinity}', '{"0044-03-15 BC",NULL}'),
    ('time', '{00:00,24:00}', '{01:02:03.5,12:00}'),
    ('timestamp', '{2026-01-01,-infinity}', '{"1999-12-31 23:59:59.25",2026-01-02}'),
    ('timestamptz', '{2026-01-01T00:00+02}', '{2026-01-01T00:00+03}'),
    ('interval', '{"1 day","25 hours"}', '{"1 month",NULL}'),
    ('text', '{a,NULL}', '{b,c}')) AS cases (type, old, new);

-- With parallel workers.
SET dbt_state.work_mem = '256kB';
SET min_parallel_table_scan_size = 0;
SELECT both_ways('numeric', '{1.25,NULL,-3}', '{9999999999999999,9999999999999999,9999999999999999}', copies => 4000);
\i test/review_end.psql
