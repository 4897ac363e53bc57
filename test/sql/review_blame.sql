-- Whose a difference is: what the SQL proves needs no build, and data that moved does not block.
\i test/review.psql
CREATE TABLE orders AS SELECT i AS id, i AS amount, 'a'::text AS kind, date '2026-01-01' + i AS day FROM generate_series(1, 10) AS i;
\set keyed '{"unique_key": "id", "event_time": "day"}'
\set all 'select id, amount, kind, day from review.orders'

-- Builds m by the old SQL, changes the source by a statement, builds it by the new SQL, and reviews that.
CREATE FUNCTION after_move(old text, new text, move text, config jsonb DEFAULT '{"unique_key": "id"}') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format(E'CREATE TABLE prod.m AS %s\n; %s; CREATE TABLE ci.m AS %s', old, move, new);
    result := assessed(compiled('m', old, config), compiled('m', new, config), selector => 'm');
    RAISE division_by_zero;
EXCEPTION WHEN division_by_zero THEN
    RETURN result;
END $$;
\set more_rows 'INSERT INTO orders VALUES (11, 11, ''a'', ''2026-01-12'')'
\set other_kinds 'UPDATE orders SET kind = ''b'' WHERE id = 1'

SELECT about, after_move(:'all', new, move) FROM (VALUES
    ('a comment, and more rows', :'all' || ' -- note', :'more_rows'),
    ('a comment, and other values', :'all' || ' -- note', :'other_kinds'),
    ('a filter, and more rows', :'all' || ' where id > 0', :'more_rows'),
    ('a column that stays the same, and more rows', replace(:'all', 'amount', 'abs(amount) as amount'), :'more_rows'),
    ('that, and other values elsewhere', replace(:'all', 'amount', 'abs(amount) as amount'), :'other_kinds'),
    ('a column that changes, and other values elsewhere', replace(:'all', 'amount', '-amount as amount'), :'other_kinds'),
    ('the key changes', replace(:'all', 'id', 'id + id / 10 as id'), 'SELECT'),
    ('a column is added, and more rows', replace(:'all', 'amount', 'amount, 1 as one'), :'more_rows'),
    ('no row is paired', replace(:'all', 'amount', '-amount as amount'), 'UPDATE orders SET id = id + 100')) AS cases (about, new, move);
-- Expected: pass, pass, block, pass, pass, 4 x block
SELECT 'with no key', after_move('select kind from review.orders', $$select replace(kind, 'a', 'b') as kind from review.orders$$, 'SELECT', '{}');
-- Expected: block

-- A fresher source excuses later rows, unless the pull request can change which rows there are.
SELECT after_move(:'all', replace(:'all', 'amount', 'abs(amount) as amount'), :'more_rows', :'keyed');
-- Expected: pass
SELECT after_move(:'all' || $$ where day < '2026-01-08'$$, :'all', 'SELECT', :'keyed');
-- Expected: block
SELECT after_move(:'all', :'all' || ' tablesample system (100)', :'more_rows', :'keyed');
-- Expected: block

-- What is not known blocks: SQL that was not compiled, and a var that may have changed.
CALL fill('m', 'SELECT 1 AS id', 'SELECT 2 AS id');
SELECT assessed(part('m'), part('m'), selector => 'm');
-- Expected: block
SELECT assessed(compiled('m', 'select 1 as id'), compiled('m', 'select 1 as id'), selector => 'm');
-- Expected: pass
SELECT assessed(compiled('m', 'select 1 as id') || part('reader', $${{ var('n') }}$$), compiled('m', 'select 1 as id') || part('reader', $${{ var('n') }}$$),
              accept => 'vars', selector => 'm');
-- Expected: block

-- A column of the clock or of chance is left out, unless the pull request has an effect on it.
CALL fill('m', $$SELECT 1 AS id, timestamptz '2026-01-01' AS at$$, $$SELECT 1 AS id, timestamptz '2026-01-02' AS at$$);
SELECT new, status, ignored_columns, event_time
FROM unnest(ARRAY['select 1 as id, now() as at -- note', 'select 2 - 1 as id, now() as at', $$select 1 as id, now() + interval '1 day' as at$$]) AS new,
     dbt_state_compare(project('prod', compiled('m', 'select 1 as id, now() as at', '{"event_time": "at"}')),
                       project('ci', compiled('m', new, '{"event_time": "at"}')));

-- An edit that changes nothing spares the model, and all below it, a build.
CREATE FUNCTION chain(sql text) RETURNS jsonb
RETURN compiled('m', sql) || compiled('child', 'select id, kind from <side>.m', parents => '{m}')
       || compiled('total', 'select sum(amount) as amount from <side>.m', parents => '{m}');
CALL fill('m', :'all', :'all');
SELECT selector, brief(review), review -> 'spared', split_part(dbt_state_render(review), E'\n', 1)
FROM unnest('{state:affected, state:impacted+}'::text[]) AS selector,
     dbt_state_review(project('prod', chain(:'all')), project('ci', chain(upper(:'all'))), selector) AS review;
-- Expected: 4 x pass

-- A changed column spares the models that do not read it.
UPDATE ci.m SET amount = -amount;
SELECT brief(review), review -> 'spared'
FROM dbt_state_review(project('prod', chain(:'all')), project('ci', chain(replace(:'all', 'amount', '-amount as amount'))), run_results => run()) AS review;
-- Expected: block

-- A model that would break fails the review with no build, and accepting it does not help.
SELECT assessed(chain(:'all'), chain(replace(:'all', 'kind', 'kind as sort')), NULL, '*', 'state:affected');
-- Expected: block

-- A model with a harmless edit of its own is listed under the edit that it inherits from.
CALL fill('total', 'SELECT 1 AS amount', 'SELECT -1 AS amount');
SELECT origin FROM jsonb_array_elements(dbt_state_review(project('prod', chain(:'all')),
    project('ci', chain(replace(:'all', 'amount', '-amount as amount')) || compiled('total', 'SELECT SUM(amount) AS amount FROM <side>.m', parents => '{m}')),
    'state:affected', run_results => built('m', 'total')) -> 'origins') AS origin;
\i test/review_end.psql
