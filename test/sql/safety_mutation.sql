-- Valid artifacts with fields dropped, nulled or retyped, through every function that reads one.
-- Each call must give rows or a clear error.  MUTATIONS and SEED in the environment make a longer run.
\set count `echo "${MUTATIONS:-400}"`
\set seed `echo "${SEED:-1}"`
\set dbt2 `cat test/fixtures/dbt2.json`
\i test/mutants.psql
CREATE SCHEMA mutation;
SET search_path = mutation, public;
SET client_min_messages = error;
SELECT FROM setseed(1.0 / :seed);

-- Without dbt's own macros and the maps that nothing reads, most mutations land where it matters.
CREATE TABLE originals AS
SELECT name, doc - '{docs,parent_map,child_map,group_map}'::text[] || coalesce(
           (SELECT jsonb_build_object('macros', jsonb_object_agg(key, value)) FROM jsonb_each(doc -> 'macros')
            WHERE key NOT LIKE 'macro.dbt%' HAVING count(*) > 0), '{}') AS doc
FROM (SELECT name, replace(replace(doc::text, '"database": "shop"', '"database": null'), '"schema": "analytics"', '"schema": "mutation"')::jsonb
      FROM (SELECT * FROM artifacts WHERE name IN ('prod', 'pr', 'run_results', 'pr_sources', 'versioned_column_removed')
            UNION ALL SELECT 'dbt2', :'dbt2'::jsonb -> 'prod') AS chosen) AS docs (name, doc);
ALTER TABLE originals ALTER doc SET STORAGE EXTERNAL;
UPDATE originals SET doc = doc || '{}';
CREATE TABLE fct_orders AS SELECT 1 AS order_id, 1 AS customer_id, now() AS ordered_at;
CREATE SCHEMA ci_pr_1;
CREATE TABLE ci_pr_1.fct_orders AS SELECT 1 AS order_id, 2 AS customer_id, now() AS ordered_at;

CREATE TABLE fields AS
SELECT row_number() OVER (ORDER BY name, path) AS number, name, path FROM originals, pg_temp.paths_in(doc) AS path;
CREATE INDEX ON fields (number);

CREATE TABLE calls (kind text, call text);
INSERT INTO calls SELECT 'manifest', unnest(ARRAY[
    $$select($2, $1, 'state:impacted+ state:modified.contract selector:slim_ci', on_breaking_change => 'warn')$$,
    $$select($1, $2, 'state:unmodified state:impacted')$$,
    $$select(NULL, $1, 'selector:* path:models tag:* config.meta.owner:x version:latest group:* file:* source:* test_name:* access:public package:this')$$,
    'changes($1, $2)', 'changes($2, $1)', 'breaking_changes($1, $2)', 'breaking_changes($2, $1)',
    $$defer($2, $1, 'fct_orders+')$$, $$defer($1, $2, 'fct_orders+')$$, $$compare($1, $2, 'fct_orders')$$,
    $$report($2, $1, 'fct_orders state:impacted', sample => 1)$$, 'drift($1)', 'nodes($1)', 'models($1)', 'columns($1)',
    'tests($1)', 'edges($1)', $$check_tags($1, '{a}')$$, 'inspect($1)',
    $$audit($1, $2, '{"topics": {"conventions": "warn"}}')$$]);
INSERT INTO calls VALUES
    ('run_results', 'run_results($1)'), ('run_results', 'inspect($1)'),
    ('run_results', $$select(NULL, $2, 'result:error', run_results => $1)$$),
    ('run_results', $$compare($2, $2, 'fct_orders', run_results => $1)$$),
    ('pr_sources', 'source_freshness($1)'), ('pr_sources', 'inspect($1)'),
    ('pr_sources', $$select(NULL, $2, 'source_status:fresher', prod_sources => $1, pr_sources => $1)$$);

CREATE TABLE outcomes (outcome text, example text, count bigint, UNIQUE (outcome));
CREATE PROCEDURE mutate(count int) LANGUAGE plpgsql AS $$
DECLARE
    field_count int := (SELECT max(number) FROM fields);
    other jsonb := (SELECT doc || '{}' FROM originals WHERE name = 'pr');
    field fields;
    replacement jsonb;
    mutant jsonb;
    call text;
    outcomes text[];
BEGIN
    FOR i IN 1..count LOOP
        field.number := 1 + floor(random() * field_count);
        SELECT * INTO field FROM fields WHERE number = field.number;
        replacement := pg_temp.any_of(pg_temp.odd_values());
        SELECT pg_temp.replaced(doc, field.path, replacement) INTO mutant FROM originals WHERE name = field.name;
        outcomes := '{}';
        FOR call IN SELECT calls.call FROM calls WHERE kind = CASE WHEN field.name IN ('run_results', 'pr_sources') THEN field.name ELSE 'manifest' END LOOP
            BEGIN
                EXECUTE 'SELECT count(*) FROM dbt_state_' || call USING mutant, other;
                outcomes := outcomes || 'rows'::text;
            EXCEPTION
                WHEN invalid_parameter_value OR integrity_constraint_violation THEN outcomes := outcomes || 'refused'::text;
                WHEN OTHERS THEN outcomes := outcomes || concat_ws(' ', SQLSTATE, SQLERRM, call);
            END;
        END LOOP;
        INSERT INTO outcomes AS o SELECT outcome, concat_ws(' ', field, replacement), count(*) FROM unnest(outcomes) AS outcome GROUP BY 1
        ON CONFLICT (outcome) DO UPDATE SET count = o.count + excluded.count;
        COMMIT;
    END LOOP;
END $$;
CALL mutate(:count);
SELECT outcome, CASE WHEN outcome NOT IN ('rows', 'refused') THEN example END AS example, count > :count / 10 AS often
FROM outcomes ORDER BY 1;

DROP SCHEMA mutation, ci_pr_1 CASCADE;
