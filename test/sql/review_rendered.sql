-- A pull request that pg_dbt_state has rendered as production, with CI's own manifest inside it.
\i test/review.psql
CREATE TABLE orders AS SELECT i AS id, i * 10 AS amount, i % 2 AS kind FROM generate_series(1, 9) AS i;
\set plain 'select id, amount from review.orders'
\set equal 'select id, amount + 0 as amount from review.orders'
\set by_target '{% if target.name == "prod" %}{% endif %}'
\set incremental '{"materialized": "incremental"}'
\set new_order 'INSERT INTO orders VALUES (10, 100, 0)'

-- A model whose code also holds this Jinja.  In its SQL, @"m" is a ref.
CREATE FUNCTION model(name text, sql text, jinja text DEFAULT '', config jsonb DEFAULT '{}', parents text[] DEFAULT '{}')
RETURNS jsonb RETURN compiled(name, replace(sql, '@', format('"%s"."<side>".', current_database())), config, parents,
                              jsonb_build_object('raw_code', sql || ' ' || jinja));
CREATE FUNCTION rendered(side text, parts jsonb, env jsonb) RETURNS jsonb
RETURN jsonb_set(jsonb_set(project('prod', parts), '{metadata,invocation_id}', to_jsonb(side)), '{metadata,env}',
                 '{"dbt_state.rendered_as": "prod", "dbt_state.vars": "recorded"}' || env);

-- Builds each model of a side, in the order of their names.
CREATE PROCEDURE build(side text, manifest jsonb) LANGUAGE plpgsql AS $$
DECLARE node jsonb;
BEGIN
    FOR node IN SELECT value FROM jsonb_each(manifest -> 'nodes') ORDER BY value ->> 'name' LOOP
        EXECUTE format('DROP TABLE IF EXISTS %I.%I; CREATE TABLE %1$I.%2$I AS %3$s',
                       side, node ->> 'name', node ->> 'compiled_code');
    END LOOP;
END $$;

-- Deploys "prod", runs "later", builds "in_ci" (by default "pr"), and reviews.
CREATE FUNCTION reviewed(prod jsonb, pr jsonb, in_ci jsonb DEFAULT NULL, prod_env jsonb DEFAULT '{}',
                         pr_env jsonb DEFAULT '{}', later text DEFAULT 'SELECT', rerun bool DEFAULT true,
                         accept text DEFAULT NULL, selector text DEFAULT 'state:affected')
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    built jsonb := jsonb_set(project('ci', coalesce(in_ci, pr)), '{metadata,env}', '{"dbt_state.vars": "recorded"}');
    outcomes jsonb := (SELECT coalesce(jsonb_agg(outcome(id) -> 0), '[]') FROM jsonb_object_keys(built -> 'nodes') AS id);
    review jsonb;
BEGIN
    CALL build('prod', project('prod', prod));
    EXECUTE later;
    CALL build('ci', built);
    review := dbt_state_review(rendered('prod', prod, prod_env), rendered('ci', pr, pr_env) || jsonb_build_object('built', built),
                               selector, run_results => run(outcomes), rerun => rerun, accept => accept);
    DELETE FROM orders WHERE id > 9;
    RETURN review;
END $$;

-- CI's target has a limit, so its table proves nothing, and production's two versions are run.
SELECT want, brief(reviewed(model('m', :'plain', :'by_target'), model('m', sql, :'by_target'),
                            model('m', sql || ' limit 3', :'by_target'), rerun => rerun))
FROM (VALUES ('pass', :'equal', true), ('differs', 'select id, least(amount, 50) as amount from review.orders', true),
             ('unchecked', :'equal', false)) AS cases (want, sql, rerun);
-- Expected: pass, block, block

-- Nor does a table that equals production's, or one that was built on it.
SELECT model('n', 'select sum(amount) as total from @"m"', parents => '{m}') AS child \gset
SELECT 'both differ', brief(reviewed(model('m', :'plain', :'by_target') || :'child',
                                     model('m', :'plain' || ' where id > 1', :'by_target') || :'child',
                                     model('m', :'plain', :'by_target') || :'child'));
-- Expected: block
-- Only production has the model's own relation, whichever macro looks it up.
SELECT 'differs', brief(reviewed(model('m', :'plain'), model('m', :'plain' || ' where id > 1', jinja), model('m', :'plain', jinja)))
FROM unnest(ARRAY['{% if load_relation(this) %}{% endif %}', '{% set r = this %}{% do run_query("select " ~ r) %}']) AS jinja;
-- Expected: block, block
SELECT 'broken', brief(reviewed(model('m', :'plain', :'by_target'), model('m', :'plain' || ' where nope', :'by_target'),
                                model('m', :'plain', :'by_target')));
-- Expected: block

-- A model that only production has needs no build.
SELECT want, brief(reviewed(model('m', :'plain'), model('m', :'plain' || sql), '{}'))
FROM (VALUES ('pass', ' where id > 0'), ('differs', ' where id > 1')) AS cases (want, sql);
-- Expected: pass, block

-- An edit can depend on a variable that CI does not share.  A comment cannot.
\set by_tier '{% if env_var("TIER") == "gold" %}{% endif %}'
SELECT want, brief(reviewed(model('m', :'plain', jinja), model('m', :'plain' || sql, jinja),
                            prod_env => '{"dbt_state.env.TIER": "a"}', pr_env => jsonb_build_object('dbt_state.env.TIER', digest)))
FROM (VALUES ('unchecked', :'by_tier', ' where true', 'b'), ('pass', :'by_tier', ' where true', 'a'),
             ('pass', :'by_tier', ' /* c */', 'b'), ('unchecked', '{{ env_var("OTHER") }}', ' where true', 'a'),
             ('unchecked', '{{ target.role }}', ' where true', 'a')) AS cases (want, jinja, sql, digest);
-- Expected: block, pass, pass, block, block

-- A node that could not be rendered falls back on the blunt rule, and one that writes waits in any case.
SELECT want, brief(reviewed(model('m', :'plain', jinja), model('m', :'plain' || ' where true', jinja),
                            prod_env => jsonb_build_object('dbt_state.unrendered.model.p.m', why)))
FROM (VALUES ('pass', '', 'fails'), ('unchecked', :'by_target', 'fails'),
             ('unchecked', '{{ run_query("") }}', 'writes')) AS cases (want, jinja, why);
-- Expected: pass, block, block

-- A macro that asks for the command, as dbt_utils.star does, does not keep an edit from being rerun.  Other SQL in the build does.
SELECT macro('f', '{% if flags.WHICH == "compile" %}{% endif %}') AS asking \gset
SELECT want, brief(reviewed(model('m', :'plain', '{{ f() }} ' || :'by_target') || :'asking',
                            model('m', :'equal', '{{ f() }} ' || :'by_target') || :'asking',
                            model('m', :'equal' || in_build, '{{ f() }} ' || :'by_target'), later => :'new_order'))
FROM (VALUES ('moved', ''), ('unchecked', ' where id > 1')) AS cases (want, in_build);
-- Expected: pass, block

-- Later runs.  What the comparison of a first run covers needs no person.
CREATE FUNCTION topped_up(old_later text, first text, later text, code text DEFAULT NULL) RETURNS jsonb
RETURN reviewed(model('m', :'plain', '{{ is_incremental() }} ' || coalesce(code, old_later), :'incremental'),
                model('m', first, '{{ is_incremental() }} ' || coalesce(code || ' edited', later), :'incremental'),
                prod_env => jsonb_build_object('dbt_state.later_sql.model.p.m', old_later),
                pr_env => jsonb_strip_nulls(jsonb_build_object('dbt_state.later_sql.model.p.m', nullif(later, ''))));
\set newer ' where id > (select max(id) from prod.m)'
SELECT want, brief(topped_up(:'plain' || :'newer', first, later)) FROM (VALUES
    ('pass', :'plain', upper(:'plain' || :'newer')),
    ('pass', :'equal', :'equal' || :'newer'),
    ('waits', :'plain', :'plain' || :'newer' || ' and id < 1000'),
    ('waits', :'plain', :'equal' || :'newer'),
    ('waits', :'equal', :'equal' || :'newer' || ' and id < 1000'),
    ('waits', :'plain', '')) AS cases (want, first, later);
-- Expected: pass, pass, 4 x block

-- The report shows that SQL's diff, less the values that are not in the project's text.
SELECT substring(dbt_state_render(topped_up(:'plain' || E'\nwhere id > 1', :'plain', :'plain' || E'\nwhere id > 2'))
                 FROM 'The change to what.*?```\n');
SELECT code, topped_up(:'plain' || E'\nwhere id > 47', :'plain', :'plain' || E'\nwhere id > 47 or ''alice'' > ''a''', code)
             #> '{later_sql,0,lines}'
FROM unnest(ARRAY['where or a', 'where or a {{ run_query(q) }}']) AS code;

-- A column of a parent that only later runs read.
SELECT model('n', 'select id from @"m"', '{{ is_incremental() }}', :'incremental', '{m}') AS reader \gset
SELECT want, brief(reviewed(model('m', :'plain') || :'reader', model('m', sql) || :'reader', accept => 'm',
                            prod_env => '{"dbt_state.later_sql.model.p.n": "select id from prod.m where amount > 5"}'))
FROM (VALUES ('waits', 'select id, -amount as amount from review.orders'), ('pass', :'equal'),
             ('pass', 'select id, amount, kind from review.orders')) AS cases (want, sql);
-- Expected: block, pass, pass

-- A literal that was made from the clock is left out, like now().
CREATE FUNCTION stamped(sql text) RETURNS jsonb
RETURN model('m', $$select /* clock */'now'::timestamptz as at, /* clock */'0' as run, '0' as plain, * from ($$ || sql || ') as s');
SELECT brief(review), review #> '{models,0,ignored_columns}' FROM reviewed(stamped(:'plain'), stamped(:'equal')) AS review;
-- Expected: pass

-- The analysis alone excuses no table that differs.
SELECT want, brief(reviewed(model('m', :'plain', '', config::jsonb),
                            model('m', 'select o.id, o.amount from review.orders as o', '', config::jsonb),
                            later => :'new_order', selector => 'm', rerun => rerun))
FROM (VALUES ('moved', '{}', true), ('differs', '{}', false),
             ('differs', '{"post-hook": [{"sql": "delete from {{ this }}"}]}', true)) AS cases (want, config, rerun);
-- Expected: pass, block, block

-- A model that was not edited, over a parent that is exactly the same, is the same.  That needs no rerun.
\set first_nine ' from review.orders where id <= 9'
SELECT model('n', 'select id, amount, (select max(id) from review.orders) as latest from @"m"', parents => '{m}') AS aged \gset
SELECT want, brief(reviewed(model('m', 'select id, amount::numeric from review.orders where id < 10') || :'aged',
                            model('m', sql || :'first_nine', config => config::jsonb) || :'aged',
                            later => :'new_order', rerun => false))
FROM (VALUES ('moved', 'select id, amount::numeric + 0 as amount', '{}'),
             ('n differs', 'select id, amount::numeric + 0.0 as amount', '{}'),
             ('n differs', 'select amount::numeric, id', '{}'),
             ('n differs', 'select id, amount::numeric + 1 as amount', '{"meta": {"dbt_state": {"exclude_columns": ["amount"]}}}'))
    AS cases (want, sql, config);
-- Expected: pass, 3 x block
SELECT model('n', 'select (array_agg(id))[1] from @"m"', parents => '{m}') AS first_row \gset
SELECT 'n differs', brief(reviewed(model('m', :'plain' || ' order by id') || :'first_row',
                                   model('m', :'plain' || ' order by id desc') || :'first_row', rerun => false));
-- Expected: block

-- A macro that asks about a changed parent is assessed by the SQL that the build compiled.
CREATE FUNCTION starred(parent text, columns text) RETURNS jsonb
RETURN model('m', parent) || model('o', 'select id from @"n"', parents => '{n}') ||
       jsonb_set(model('n', 'select ' || columns || ' from @"m"', parents => '{m}'), '{model.p.n,raw_code}', '"{{ run_query(q) }}"');
SELECT want, brief(reviewed(starred(:'plain', 'id'), starred('select * from review.orders', 'id'),
                            starred('select * from review.orders', columns), later => :'new_order', accept => 'm'))
FROM (VALUES ('pass', 'id'), ('n differs', 'id, kind')) AS cases (want, columns);
-- Expected: pass, block

-- A column that the source has gained.
SELECT 'moved', brief(reviewed(model('m', 'select * from review.orders'), model('m', 'select * from review.orders where id > 0'),
                               later => 'ALTER TABLE orders ADD note text'));
-- Expected: pass

-- A model that moves between packages is paired by its relation.
CREATE FUNCTION in_package(parts jsonb) RETURNS jsonb
RETURN replace(replace(parts::text, 'model.p.m', 'model.q.m'), '["p", "m"]', '["q", "m"]')::jsonb;
SELECT want, brief(reviewed(in_package(model('m', :'plain') || :'child'), model('m', :'plain' || sql) || :'child'))
FROM (VALUES ('pass', ''), ('both differ', ' where id > 1')) AS cases (want, sql);
-- Expected: pass, block

-- A relation that moves, although no config of the node says so.
SELECT brief(dbt_state_review(rendered('prod', model('m', :'plain'), '{}'),
                              rendered('ci', replace(model('m', :'plain')::text, '<side>', 'ci')::jsonb, '{}'),
                              'state:affected', run_results => run()));
-- Expected: block
\i test/review_end.psql
