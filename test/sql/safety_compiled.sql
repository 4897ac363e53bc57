-- The compiled example with its fields, its SQL, its run_results and its review mutated, through every function that reads those.
-- Each call must give rows or a clear error.  MUTATIONS and SEED in the environment make a longer run.
\set count `echo "${MUTATIONS:-400}"`
\set seed `echo "${SEED:-1}"`
\set home :DBNAME
CREATE DATABASE cafe;
\c cafe
\set ECHO none
\i examples/cafe/load.sql
\i test/mutants.psql
SET client_min_messages = error;
SELECT FROM setseed(1.0 / :seed);
DELETE FROM raw.orders WHERE id > 50;
DELETE FROM analytics.orders WHERE order_id > 50;
DELETE FROM ci_pr_1.orders WHERE order_id > 50;

CREATE TABLE originals (name, doc) AS VALUES
    ('pr', :'pr'::jsonb - '{docs,parent_map,child_map,group_map}'::text[]), ('run_results', :'run_results'),
    ('review', dbt_state_review(:'prod', :'pr', 'state:affected', sample => 1, run_results => :'run_results', rerun => true));

-- The same as pg_dbt_state ci passes it: with what it has recorded, and with CI's own manifest inside.
INSERT INTO originals
SELECT 'rendered', jsonb_set(doc, '{metadata,env}', jsonb_build_object(
           'dbt_state.rendered_as', 'prod', 'dbt_state.env.TIER', 'a', 'dbt_state.var_jinja.env', '{{ target.name }}',
           'dbt_state.later_sql.model.cafe.orders', 'select 1', 'dbt_state.unrendered.model.cafe.menu', 'writes'))
       || jsonb_build_object('built', doc - 'macros' || '{"macros": {}}')
FROM originals WHERE name = 'pr';
CREATE TABLE fields AS SELECT name, path FROM originals, pg_temp.paths_in(doc) AS path;

CREATE FUNCTION with_other_field(wanted text) RETURNS jsonb LANGUAGE sql AS $$
    SELECT pg_temp.replaced(doc, path, replacement)
    FROM originals, (SELECT path FROM fields WHERE name = wanted ORDER BY random() LIMIT 1) AS field,
         pg_temp.any_of(pg_temp.odd_values()) AS replacement
    WHERE name = wanted
$$;

-- Replaces one word of a model's SQL, often so that it still parses.
CREATE FUNCTION with_other_sql() RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_set(jsonb_set(doc, ARRAY['nodes', id, 'raw_code'], '"edited"'), ARRAY['nodes', id, 'compiled_code'],
                     to_jsonb(array_to_string(words[:n - 1] || replace(replacement, '@', words[n]) || words[n + 1:], ' ')))
    FROM originals, pg_temp.any_of(ARRAY(SELECT key FROM jsonb_object_keys(doc -> 'nodes') AS key WHERE key LIKE 'model.%')) AS id,
         regexp_split_to_array(doc #>> ARRAY['nodes', id, 'compiled_code'], '\s+') AS words,
         pg_temp.any_of(ARRAY(SELECT generate_series(1, cardinality(words)))) AS n,
         pg_temp.any_of(ARRAY['', '@ @', '(', '''', '/*', ';', '*,', '@ distinct', 'null', '$1', 'ctid,', '@ --', 'row(1, 2), @', '(select @)', 'array[@]',
                      'generate_series(1, 2), @', 'count(*) over (), @', '@ union all table raw.items', '@ tablesample system (50)', '@ limit 1',
                      '@ natural join "cafe"."ci_pr_1"."customers"', '@ group by rollup (1)', 'with recursive t as (select 1) @', '@ for update',
                      '@, lateral (select 1 / 0) as x', '@ as "a""b"', '"cafe"."ci_pr_1"."customer_value"']) AS replacement
    WHERE name = 'pr'
$$;

CREATE TABLE calls (name text, call text);
INSERT INTO calls SELECT 'pr', unnest(ARRAY[
    'lineage($1)', 'conditions($1)', 'impact($2, $1)', 'impact($1, $2)', $$select($2, $1, 'state:affected')$$, $$preview($2, $1, 'orders+ menu', sample => 1)$$,
    $$report($2, $1, 'orders', sample => 1, run_results => $3, accept => 'state:modified', rerun => true)$$, 'audit($1, $2)', 'stamp($3, $1)',
    $$needs($2, $1, '{model.cafe.daily_revenue}', $3, rerun => true)$$,
    $$review_preview($2, $1, 'menu', sample => 1, accept => 'menu')$$]);
INSERT INTO calls VALUES
    ('run_results', $$review($2, $4, 'menu', run_results => jsonb_build_array($1, $1))$$), ('run_results', 'stamp($1, $4)'),
    ('run_results', $$amend_review('{}', run_results => $1, sample => 1)$$), ('run_results', $$save('prod', $1)$$),
    ('run_results', $$run_history('prod')$$), ('run_results', $$audit($4, config => '{"topics": {"warehouse": "warn"}}')$$),
    ('rendered', $$report(jsonb_set($2, '{metadata,env}', '{"dbt_state.rendered_as": "prod"}'), $1, 'orders+', run_results => $3,
                          accept => 'column:orders.amount+', rerun => true)$$),
    ('review', 'render($1)'), ('review', 'amend_review($1, run_results => $3)');

CREATE TABLE outcomes (outcome text);
CREATE PROCEDURE mutate(count int, prod jsonb, pr jsonb, run_results jsonb) LANGUAGE plpgsql AS $$
DECLARE
    mutated text;
    mutant jsonb;
    call text;
BEGIN
    FOR i IN 1..count LOOP
        mutated := pg_temp.any_of('{pr, pr, rendered, run_results, review, review}'::text[]);
        mutant := CASE WHEN mutated = 'pr' AND i % 2 = 0 THEN with_other_sql() ELSE with_other_field(mutated) END;
        FOR call IN SELECT calls.call FROM calls WHERE name = mutated LOOP
            BEGIN
                EXECUTE 'SELECT count(*) FROM dbt_state_' || call USING mutant, prod, run_results, pr;
                INSERT INTO outcomes VALUES ('rows');
            EXCEPTION
                WHEN invalid_parameter_value THEN INSERT INTO outcomes VALUES ('refused');
                WHEN OTHERS THEN INSERT INTO outcomes VALUES (concat_ws(' ', SQLSTATE, SQLERRM, call));
            END;
        END LOOP;
        COMMIT;
    END LOOP;
END $$;
CALL mutate(:count / 2, :'prod', :'pr', :'run_results');
SELECT outcome, count(*) > :count / 100 AS often FROM outcomes GROUP BY 1 ORDER BY 1;

\c :home
DROP DATABASE cafe;
