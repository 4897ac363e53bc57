-- What was not edited, and lies below a result that is exactly prod's, needs no build.  The chain is m, b, c, with a test on c.
\i test/review.psql
CREATE TABLE orders AS SELECT i AS id, i::numeric AS amount FROM generate_series(1, 9) AS i;
\set old 'select id, amount from review.orders'
\set same :old ' where id > 0'
\set b 'select id, amount from <side>.m where id > 1'
\set c 'select sum(amount) as total from <side>.b'
CREATE FUNCTION chain(side text, m text, config jsonb DEFAULT '{}', b text DEFAULT :'b', c text DEFAULT :'c') RETURNS jsonb
RETURN project(side, compiled('m', m, config) || compiled('b', b, '{}', '{m}') || compiled('c', c, '{}', '{b}')
                     || compiled('test.p.t', 'select * from <side>.c where total < 0', '{}', '{c}'));
CREATE PROCEDURE build(side text, name text, sql text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DROP TABLE IF EXISTS %1$I.%2$I; CREATE TABLE %1$I.%2$I AS %3$s', side, name, replace(sql, '<side>', side));
END $$;
CALL build('prod', 'm', :'old');
CALL build('prod', 'b', :'b');
CALL build('prod', 'c', :'c');

-- The needs of b, c and the test, and then the review of the same builds.
CREATE FUNCTION needs(pr jsonb, runs jsonb DEFAULT built('m'), rerun bool DEFAULT true, prod jsonb DEFAULT chain('prod', :'old'))
RETURNS text RETURN (SELECT string_agg(need, ' ') FROM dbt_state_needs(prod, pr, '{model.p.b,model.p.c,test.p.t}', runs, rerun => rerun))
                    || ': ' || regexp_replace(brief(dbt_state_review(prod, pr, 'state:affected', run_results => runs, rerun => rerun)), ': [^|]*', ' ', 'g');

SELECT 'nothing is built yet', * FROM dbt_state_needs(chain('prod', :'old'), chain('ci', :'same'), '{test.p.t,model.p.m,model.p.b}');
CALL build('ci', 'm', :'same');
SELECT 'all none, and it passes', needs(chain('ci', :'same'));
-- Expected: pass
SELECT model ->> 'name', model ->> 'standing', model ->> 'detail'
FROM jsonb_array_elements(dbt_state_review(chain('prod', :'old'), chain('ci', :'same'), 'state:affected', run_results => built('m')) -> 'models') AS model;

-- Only proof counts.
SELECT 'another invocation', needs(chain('ci', :'same'), run(outcome('m'), invocation => 'other'));
-- Expected: block
SELECT 'built with --empty', needs(chain('ci', :'same'), run(outcome('m'), '{"empty": true}'));
-- Expected: block
SELECT 'failed', needs(chain('ci', :'same'), run(outcome('m', 'error')));
-- Expected: block

-- An edit below is built all the same, and so is what prod lacks.
SELECT 'c is edited', needs(chain('ci', :'same', c => :'c' || ' where id > 0'));
-- Expected: block
ALTER TABLE prod.b RENAME TO gone;
SELECT 'prod lacks b', needs(chain('ci', :'same'));
-- Expected: block
ALTER TABLE prod.gone RENAME TO b;
SELECT 'a changed hook names b', needs(chain('ci', :'same', '{"post-hook": [{"sql": "delete from prod.b"}]}'));
-- Expected: block

-- Equal is not enough where a reader could tell: 1.0 from 1, a column that is excluded, a key that is gone.
\set rescaled 'select id, amount * 1.0 as amount from review.orders'
CALL build('ci', 'm', :'rescaled');
SELECT 'b must be built', needs(chain('ci', :'rescaled'));
-- Expected: block
\set doubled 'select id, amount * 2 as amount from review.orders'
\set excluding '{"meta": {"dbt_state": {"exclude_columns": ["amount"]}}}'
CALL build('ci', 'm', :'doubled');
SELECT 'b must be built', needs(chain('ci', :'doubled', :'excluding'), prod => chain('prod', :'old', :'excluding'));
-- Expected: block
CALL build('ci', 'm', :'same');
ALTER TABLE prod.m ADD PRIMARY KEY (id);
SELECT 'b must be built', needs(chain('ci', :'same'));
-- Expected: block
ALTER TABLE prod.m DROP CONSTRAINT m_pkey;

-- Another order of rows counts only if something below can tell it.
\set reversed :same ' order by id desc'
\set first 'select amount as total from <side>.b limit 1'
CALL build('ci', 'm', :'reversed');
SELECT 'all none', needs(chain('ci', :'reversed'));
-- Expected: pass
SELECT 'b must be built', needs(chain('ci', :'reversed', c => :'first'), prod => chain('prod', :'old', c => :'first'));
-- Expected: block

-- A difference stops at the filter that drops it.
\set zeroed 'select id, case when id = 1 then 0 else amount end as amount from review.orders'
CALL build('ci', 'm', :'zeroed');
SELECT 'b must be built', needs(chain('ci', :'zeroed'));
-- Expected: block
CALL build('ci', 'b', :'b');
SELECT 'all none, and only m differs', needs(chain('ci', :'zeroed'), built('m', 'b'));
-- Expected: block

-- Below a difference that is the code's, with no data moved, nothing is run again, unless an accept makes it matter.
CALL build('ci', 'm', :'doubled');
CALL build('ci', 'b', :'b');
CALL build('ci', 'c', :'c');
CREATE FUNCTION reruns(pr jsonb, accept text DEFAULT NULL, prod jsonb DEFAULT chain('prod', :'old')) RETURNS SETOF text BEGIN ATOMIC
    SELECT concat_ws(' ', model ->> 'name', model ->> 'standing', model #>> '{preview,status}', model #>> '{preview,detail}')
    FROM jsonb_array_elements(dbt_state_review(prod, pr, 'state:affected', run_results => built('m', 'b', 'c'), accept => accept, rerun => true) -> 'models') AS model;
END;
SET client_min_messages = notice;
SET dbt_state.model_progress = on;
SELECT reruns(chain('ci', :'doubled'));
RESET dbt_state.model_progress;
SELECT reruns(chain('ci', :'doubled'), accept => 'm');

-- A stale table in prod is not blamed on the pull request where that would block.
CALL build('ci', 'm', :'zeroed');
CALL build('ci', 'b', :'b');
CALL build('ci', 'c', :'c');
UPDATE prod.b SET amount = 0;
SELECT 'b has moved', reruns(chain('ci', :'zeroed'), accept => 'm');
CALL build('prod', 'b', :'b');

-- A column of the clock makes any two builds differ, so there a preview decides, even for a model that was not edited.
\set stamped 'select id, amount, now() as built_at from <side>.m where id > 1'
CALL build('prod', 'b', :'stamped');
CALL build('ci', 'b', :'stamped');
SELECT 'all none, and only m differs', needs(chain('ci', :'zeroed', b => :'stamped'), built('m', 'b'), prod => chain('prod', :'old', b => :'stamped'));
-- Expected: block
CALL build('prod', 'b', :'b');

-- With data that moved, prod's SQL is run once, and held against CI's table.
INSERT INTO orders VALUES (10, 10);
CALL build('ci', 'm', :'same');
SELECT 'all none', needs(chain('ci', :'same'));
-- Expected: pass
SELECT 'b must be built', needs(chain('ci', :'same'), rerun => false);
-- Expected: block
CALL build('ci', 'm', :'old' || ' where id <> 9');
SELECT 'b must be built', needs(chain('ci', :'old' || ' where id <> 9'));
-- Expected: block

-- CI read today's m and b, and the rerun of c reads prod's older b.  So c's table is no side of it.
CALL build('ci', 'm', :'same');
CALL build('ci', 'b', :'b');
CALL build('ci', 'c', :'c');
SELECT 'all have moved', reruns(chain('ci', :'same', c => :'c' || ' where id > 0'));

\set VERBOSITY terse
SELECT dbt_state_needs(chain('prod', :'old'), chain('ci', :'same'), NULL);
SELECT dbt_state_needs(chain('prod', :'old'), chain('ci', :'same'), '{NULL}');
SELECT dbt_state_needs(chain('prod', :'old'), chain('ci', :'same'), '{model.p.nope}');
SELECT dbt_state_needs(chain('prod', :'old'), chain('ci', :'same'), '{}');
SELECT dbt_state_needs(NULL, chain('ci', :'same'), '{model.p.b}');
\i test/review_end.psql
