-- A preview runs a manifest's SQL as the caller, and that SQL can change nothing.
\i test/review.psql
CREATE TABLE orders AS SELECT 1 AS id;
CREATE SEQUENCE numbers;
CREATE FUNCTION run_it(statement text) RETURNS int LANGUAGE plpgsql AS $$ BEGIN EXECUTE statement; RETURN 1; END $$;
CREATE FUNCTION tried(sql text) RETURNS text LANGUAGE sql AS $$
    SELECT concat_ws(' | ', status, detail)
    FROM dbt_state_preview(project('prod', compiled('m', 'select id from review.orders')), project('ci', compiled('m', sql)))
$$;

SELECT tried(sql) FROM unnest(ARRAY[
    'with gone as (delete from review.orders returning id) table gone',
    'select 1 as id; delete from review.orders',
    'select 1 as id) as a; delete from review.orders; select * from (select 1',
    'select id into review.copy from review.orders',
    $$select review.run_it('delete from review.orders') as id$$,
    $$select nextval('review.numbers')::int as id$$,
    $$select review.run_it('set transaction read write') as id$$,
    $$select review.run_it('set role pg_read_all_data') as id$$,
    $$select review.run_it('listen anything') as id$$]) AS sql;
SELECT (SELECT count(*) FROM orders) AS orders, (SELECT is_called FROM numbers) AS is_called;

-- A setting that the SQL makes is undone before the other side runs.
SELECT status FROM dbt_state_preview(project('prod', compiled('m', $$select current_setting('TimeZone') as zone$$)),
                                     project('ci', compiled('m', $$select set_config('TimeZone', 'Asia/Tokyo', false) as zone$$)));
SHOW TimeZone;

-- It holds no lock afterwards, works in a read-only transaction, and leaves a writable one writable.
BEGIN READ ONLY;
SELECT tried('select id + 0 as id from review.orders');
SELECT count(*) AS locks FROM pg_locks WHERE pid = pg_backend_pid() AND relation = 'orders'::regclass;
COMMIT;
BEGIN;
SELECT tried('select id + 0 as id from review.orders');
INSERT INTO orders VALUES (2);
ROLLBACK;

-- Privileges and row security are the caller's.
CREATE ROLE regress_dbt_analyst;
GRANT USAGE ON SCHEMA review TO regress_dbt_analyst;
SET ROLE regress_dbt_analyst;
SELECT tried('select -id as id from review.orders');
RESET ROLE;
GRANT SELECT ON orders TO regress_dbt_analyst;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
SET ROLE regress_dbt_analyst;
SELECT tried('select -id as id from review.orders');
SELECT brief(dbt_state_review_preview(project('prod', compiled('m', 'select id from review.orders')), project('ci', compiled('m', 'select -id as id from review.orders'))));
-- Expected: block
RESET ROLE;
DROP OWNED BY regress_dbt_analyst;
DROP ROLE regress_dbt_analyst;

-- A timeout stops the whole call.
\set VERBOSITY terse
SET statement_timeout = '300ms';
SELECT tried('select 1 as id from pg_sleep(60)');
RESET statement_timeout;
\i test/review_end.psql
