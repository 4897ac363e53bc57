-- dbt_state_preview runs both versions of the SQL over today's data.  Prod's tables are stale.
\i test/review.psql
CREATE TABLE orders AS SELECT i AS id, i AS amount FROM generate_series(1, 100) AS i;
CREATE TABLE prod.rates AS SELECT 2 AS rate;
CREATE TABLE prod.m AS SELECT id, amount, now() AS at FROM orders WHERE id <= 90;
CREATE TABLE prod.total AS SELECT 0::bigint AS id, 0::bigint AS amount;
\set keyed '{"unique_key": "id"}'
\set old 'select id, amount, now() as at from review.orders'
\set same 'select id, amount + 0 as amount, now() as at from review.orders where id > 0'
\set fewer :old ' where id > 3'
\set total 'select 0::bigint as id, sum(amount * rate) as amount from <side>.m, <side>.rates'

CREATE FUNCTION shop(sql text, more jsonb DEFAULT '{}', total text DEFAULT :'total') RETURNS jsonb
RETURN compiled('rates', 'select 1 / 0 as rate') || compiled('m', sql, :'keyed') || compiled('total', total, :'keyed', '{m,rates}') || more;
CREATE FUNCTION previewed(prod jsonb, pr jsonb, selector text DEFAULT 'state:affected', sample bigint DEFAULT 0) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT concat_ws(' | ', split_part(unique_id, '.', 3), status, nullif(modified, 0) || ' modified', nullif(added, 0) || ' added',
                     nullif(removed, 0) || ' removed', nullif(changed_columns, '{}'), detail)
    FROM dbt_state_preview(project('prod', prod), project('ci', pr), selector, sample => sample)
$$;

-- Both sides have one now().  The parent that is not affected is read from prod, and would fail if it were run.
SELECT previewed(shop(:'old'), shop(:'fewer'));
SELECT samples FROM dbt_state_preview(project('prod', shop(:'old')), project('ci', shop(:'fewer')), 'total');

-- Below a parent that comes out the same nothing is run, unless it has a cause of its own.
SELECT previewed(shop(:'old'), shop(:'same'), '+total');
SELECT previewed(shop(:'old'), shop(:'same', total => replace(:'total', 'amount * rate', 'amount')));

-- The same means more than equal: a reader can see a number's scale, and the order of rows.
SELECT previewed(shop('select 1 as id, 1.0 as amount', total => 'select 0 as id, amount::text from <side>.m'),
                 shop('select 1 as id, 1.00 as amount', total => 'select 0 as id, amount::text from <side>.m'));
SELECT previewed(shop(:'old' || ' order by id', total => total), shop(:'same' || ' order by id desc', total => total))
FROM unnest(ARRAY['select 0 as id, amount from <side>.m limit 1', :'total']) AS total;

-- A new parent, a removed model, an ephemeral parent, and a contract's types.
SELECT previewed(shop(:'old', compiled('gone', 'select 1')),
                 shop('select id, amount, now() as at from <side>.base', compiled('base', 'select * from review.orders where id > 1')
                      || compiled('m', 'select id, amount, now() as at from <side>.base', :'keyed', '{base}')));
CREATE FUNCTION inlined(sql text) RETURNS jsonb
RETURN compiled('e', sql, '{"materialized": "ephemeral"}', '{m}', '{"relation_name": null}')
       || part('total', 'reads e', :'keyed', '{e}', jsonb_build_object(
              'compiled_code', format('with __dbt__cte__e as (%s) select 0 as id, count(*) from __dbt__cte__e', sql),
              'extra_ctes', jsonb_build_array(jsonb_build_object('id', 'model.p.e', 'sql', format(' __dbt__cte__e as (%s)', sql)))));
SELECT previewed(shop(:'old', inlined('select id from <side>.m')), shop(:'fewer', inlined('select id from <side>.m')));
SELECT previewed(shop(:'old', inlined('select id from <side>.m')), shop(:'old', inlined('select id from <side>.m where id > 1')));
CREATE FUNCTION contracted(sql text) RETURNS jsonb
RETURN compiled('m', sql, '{"contract": {"enforced": true}}', more => '{"contract": {"enforced": true}, "columns": {"n": {"name": "n", "data_type": "numeric(5,1)"}}}');
SELECT previewed(contracted('select 1.01 as n'), contracted(sql)) FROM unnest(ARRAY['select 1.02 as n', 'select 1.06 as n']) AS sql;

-- An incremental model is previewed as a full refresh.
SELECT previewed(compiled('m', :'old', config), compiled('m', :'fewer', config)) FROM (VALUES ('{"materialized": "incremental", "unique_key": "id"}'::jsonb)) AS c (config);

-- What cannot be run faithfully is not, and nor is what reads it.
SELECT about, previewed(shop(:'old', prod), shop(:'fewer', pr)) FROM (VALUES
    ('python', part('m', 'a', more => '{"language": "python"}'), part('m', 'b', more => '{"language": "python"}')),
    ('a seed', part('seed.p.s', 'a') || compiled('m', 'select 1', parents => '{seed.p.s}'), part('seed.p.s', 'b') || compiled('m', 'select 1', parents => '{seed.p.s}')),
    ('a snapshot', compiled('snapshot.p.s', 'table <side>.m', :'keyed', '{m}'), compiled('snapshot.p.s', 'table <side>.m', :'keyed', '{m}')),
    ('a hook', compiled('m', :'old', '{"post-hook": [{"sql": "delete from {{ this }}"}]}'), compiled('m', :'fewer', '{"post-hook": [{"sql": "delete from {{ this }}"}]}')),
    ('a hidden branch', part('m', $${% if target.name == 'prod' %}a{% endif %}$$, more => jsonb_build_object('compiled_code', :'old')),
                        part('m', $${% if target.name == 'prod' %}b{% endif %}$$, more => jsonb_build_object('compiled_code', :'old'))),
    ('asks the warehouse', part('total', '{{ run_query(x) }}', parents => '{m}', more => '{"compiled_code": "table <side>.m"}'),
                           part('total', '{{ run_query(x) }}', parents => '{m}', more => '{"compiled_code": "table <side>.m"}'))) AS cases (about, prod, pr);

-- SQL that fails is that model's error.  Its message can quote data, and needs a sample.
SELECT previewed(shop(:'old'), shop(:'old' || $$ where ('secret' || id)::int > 0$$), sample => sample) FROM generate_series(0, 1) AS sample;
SELECT previewed(shop(:'old' || ' where 1 / (id - 50) < 9'), shop(:'old'), 'm');
SELECT previewed(shop(:'old'), shop('select id, now() as at from review.orders'));

-- Results that outgrow the memory go to disk, and leave no file.
CREATE TABLE many AS SELECT i AS id, md5(i::text) AS hash FROM generate_series(1, 20000) AS i;
CREATE FUNCTION diamond(sql text) RETURNS jsonb
RETURN compiled('top', sql) || compiled('side', 'select id, upper(hash) as loud from <side>.top', parents => '{top}')
       || compiled('joined', 'select id, hash, loud from <side>.top join <side>.side using (id)', :'keyed', '{top,side}');
SET dbt_state.work_mem = '256kB';
SELECT previewed(diamond('table review.many'), diamond('select * from review.many where id % 100 <> 0'), 'joined');
RESET dbt_state.work_mem;
SELECT count(*) AS files FROM pg_ls_tmpdir() WHERE name LIKE 'pgsql\_tmp' || pg_backend_pid() || '.%';

-- The review of a preview says that the tests have not run, and what it left out.
SELECT brief(review), split_part(dbt_state_render(review), E'\n', 1)
FROM (VALUES (shop(:'same'), NULL), (shop(:'fewer'), NULL), (shop(:'fewer'), 'm+'), (shop(:'old', part('m', 'uncompiled')), '*')) AS cases (pr, accept),
     dbt_state_review_preview(project('prod', shop(:'old')), project('ci', pr), accept => accept) AS review;
-- Expected: pass, pass, block, block, pass, pass, block, block

SELECT failure(format('SELECT %s', call)) FROM unnest(ARRAY[
    $$dbt_state_preview(NULL, project('ci', '{}'))$$, $$dbt_state_preview(project('prod', '{}'), '{}')$$,
    $$dbt_state_preview(project('prod', '{}'), project('ci', '{}'), '')$$, $$dbt_state_review_preview(project('prod', '{}'), NULL)$$,
    $$dbt_state_review(project('prod', '{}'), project('ci', '{}'), rerun => NULL)$$]) AS call;
\i test/review_end.psql
