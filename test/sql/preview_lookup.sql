-- A correlated subquery looks up the rows of a parent that was previewed, and gives what it gives on a table.
\i test/review.psql
CREATE TABLE orders AS SELECT i AS id, nullif(i % 100, 0) AS customer, ('c' || i % 7)::varchar(9) AS code, i * 1.0 AS amount,
                              repeat(md5(i::text), CASE WHEN i = 5 THEN 900 ELSE 1 END) AS note
FROM generate_series(1, 600) AS i;
CREATE TABLE prod.m AS TABLE orders;

-- The rows that a scan has looked at are counted in a setting, which is all that a preview lets its SQL change.
CREATE FUNCTION looked_at(int) RETURNS bool LANGUAGE plpgsql COST 0.0001 AS $$
BEGIN
    IF set_config('test.rows', (current_setting('test.rows')::int + 1)::text, true)::int > 30000 THEN
        RAISE division_by_zero;
    END IF;
    RETURN true;
END $$;
SET test.rows = 0;

-- Prod's reader is a table of the right answers.  The pull request's computes them from the previewed m.
CREATE FUNCTION looked_up(subquery text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    reader text := format('select o.id, (%s) as found from review.orders as o', subquery);
BEGIN
    EXECUTE 'DROP TABLE IF EXISTS answers; CREATE TABLE answers AS '
            || replace(replace(reader, '<side>', 'prod'), 'review.looked_at(id)', 'true');
    RETURN (SELECT concat_ws(' ', status, identical, detail) FROM dbt_state_preview(
        project('prod', compiled('m', 'select * from review.orders where id < 9') || compiled('r', 'select * from review.answers', '{}', '{m}')),
        project('ci', compiled('m', 'select * from review.orders') || compiled('r', reader, '{}', '{m}'))) WHERE unique_id = 'model.p.r');
END $$;

SELECT 'identical 600', looked_up('select ' || subquery) FROM unnest(ARRAY[
    $$count(*) from <side>.m where review.looked_at(id) and customer = o.customer$$,
    $$string_agg(id::text, ',') from <side>.m where review.looked_at(id) and o.customer + 1 = customer$$,
    $$md5(note) from <side>.m where review.looked_at(id) and id = o.id::int8$$,
    $$id from <side>.m where review.looked_at(id) and amount = o.id::numeric(9, 3)$$,
    $$id from <side>.m where review.looked_at(id) and code = o.code and customer = o.customer and id <= o.id order by id desc limit 1$$,
    $$sum((select a.id from <side>.m as a where a.id = b.id + 1)) from <side>.m as b where review.looked_at(id) and customer = o.customer$$,
    $$length(m::text) from <side>.m as m where id = o.id$$]) AS subquery;

-- With little memory, many values share a bucket.
SET dbt_state.work_mem = '64kB';
SELECT 'identical 600', looked_up('select note from <side>.m where review.looked_at(id) and id = o.id');
RESET dbt_state.work_mem;

-- Without an equality every row is looked at, which shows that the count above can fail.
SELECT 'error', looked_up('select count(*) from <side>.m where review.looked_at(id) and id - o.id = 0');
\i test/review_end.psql
