-- dbt_state_changes, dbt_state_breaking_changes and state:impacted, over the recorded pull requests.
\pset format unaligned
\pset fieldsep '  '
SET client_min_messages = error;

CREATE TEMP TABLE changes AS
SELECT name AS scenario, c.* FROM scenarios, dbt_state_changes(doc('prod'), doc(name)) WITH ORDINALITY AS c;

-- Built on one target and parsed on another, an unchanged project has no rows.
SELECT count(*) FROM changes WHERE scenario = 'no_change';

-- The rows that dbt detects name exactly the nodes that it selects, for the same reasons.
SELECT name AS disagrees FROM scenarios
WHERE ARRAY(SELECT DISTINCT (unique_id, reason) FROM changes
            WHERE scenario = name AND dbt_detects AND resource_type NOT IN ('macro', 'operation') ORDER BY 1)
   <> ARRAY(SELECT (unique_id, unnest(reasons))
            FROM dbt_state_select(doc('prod'), doc(name), 'state:modified', resource_types => '{all}',
                                  indirect_selection => 'empty', on_breaking_change => 'warn') ORDER BY 1);

-- The edits that leave no row are those that leave no trace in a manifest.
SELECT name FROM scenarios WHERE name NOT IN (SELECT scenario FROM changes) ORDER BY 1;

-- The first rows of each.
SELECT scenario, left(regexp_replace(unique_id, '\.shop\.', ' '), 40), change, reason, field,
       CASE WHEN length(concat(prod_value, pr_value)) > 70 THEN '...'
            ELSE concat_ws(' -> ', coalesce(prod_value, '"none"'), coalesce(pr_value, '"none"')) END AS values, dbt_detects
FROM changes WHERE ordinality <= 3 ORDER BY scenario, ordinality;

-- Tags count as they come out, however a release stores them, and also on a unit test.
SELECT unique_id, field FROM dbt_state_changes(doc('prod'), edited(
    edited(doc('no_change'), 'model.shop.stg_orders', '{unrendered_config,tags}', '["layer/staging", "layer/staging"]'),
    'unit_test.shop.stg_payments.cents_become_amounts', '{config,tags}', '["slow"]'));
SELECT count(*) FROM dbt_state_changes(doc('1.11.15 prod'), doc('1.12.8 same'));

-- A macro is named however deep it lies, with both of its texts.
SELECT unique_id, field, pr_value FROM changes WHERE scenario = 'macro_in_package';

SELECT name, b.* FROM scenarios, dbt_state_breaking_changes(doc('prod'), doc(name)) AS b ORDER BY name;

-- state:impacted takes all that state:modified does.  This is what it adds.
SELECT scenario.name, string_agg(i.name || ' ' || i.reasons::text, ', ' ORDER BY unique_id) FILTER (WHERE n <= 3) AS first, count(*)
FROM scenarios AS scenario,
     LATERAL (SELECT *, row_number() OVER () AS n FROM (
         SELECT unique_id, name, reasons FROM dbt_state_select(doc('prod'), doc(scenario.name), 'state:impacted',
                                                               indirect_selection => 'empty', on_breaking_change => 'warn')
         EXCEPT
         SELECT unique_id, name, reasons FROM dbt_state_select(doc('prod'), doc(scenario.name), 'state:modified',
                                                               indirect_selection => 'empty', on_breaking_change => 'warn')
         ORDER BY 1) AS more) AS i
GROUP BY 1 ORDER BY 1;

-- Only a selection that uses it shows its reasons, and it works with the rest of the language.
SELECT selector, name, reasons
FROM unnest('{state:modified+1,"state:impacted,fct_orders+"}'::text[]) AS selector,
     dbt_state_select(doc('prod'), doc('body_ephemeral'), selector, resource_types => '{model}');
SELECT failure($$SELECT names('state:impacted', doc('versioned_column_removed'))$$) LIKE '23000%' AS raises_like_modified;

-- A large seed cannot be told from itself.
SELECT name, reasons FROM dbt_state_select(doc('seed_over_1mb'), doc('seed_over_1mb'), 'state:impacted');

-- Hand-made macros and nodes.
CREATE FUNCTION pg_temp.with_macro(manifest jsonb, id text, code text, VARIADIC calls text[] DEFAULT '{}') RETURNS jsonb
LANGUAGE sql AS $$
    SELECT manifest || jsonb_build_object('macros', coalesce(manifest -> 'macros', '{}') || jsonb_build_object(
        'macro.' || id, jsonb_build_object('macro_sql', code, 'depends_on', jsonb_build_object(
            'macros', ARRAY(SELECT 'macro.' || unnest(calls))))))
$$;
SELECT pg_temp.with_macro(pg_temp.with_macro(pg_temp.with_macro(pg_temp.with_macro(
           manifest(node('model.shop.a_table', more => '{"config": {"materialized": "table"}}'),
                    node('model.shop.a_view'),
                    node('model.shop.custom', more => '{"config": {"materialized": "custom"}}'),
                    node('model.vendor.theirs'),
                    node('model.shop.inner', more => '{"config": {"materialized": "ephemeral"}}'),
                    node('model.shop.outer', '{model.shop.inner}', '{"config": {"materialized": "ephemeral"}}'),
                    node('model.shop.reader', '{model.shop.outer}'),
                    node('model.shop.beyond', '{model.shop.reader}')),
           'dbt.materialization_table_default', 'x', 'dbt.helper', 'shop.override'),
           'shop.materialization_custom_postgres', 'x', 'dbt.helper'),
           'dbt.helper', 'x'), 'vendor.generate_schema_name', 'x') AS base \gset
SELECT edit, string_agg(name || ' ' || reasons::text, ', ')
FROM (VALUES ('materialization', :'base'::jsonb, pg_temp.with_macro(:'base', 'shop.materialization_custom_postgres', 'y')),
             ('for another adapter', :'base', pg_temp.with_macro(:'base', 'shop.materialization_table_snowflake', 'y')),
             ('override added', :'base', pg_temp.with_macro(:'base', 'shop.override', 'y')),
             ('override removed', pg_temp.with_macro(:'base', 'shop.override', 'y'), :'base'),
             ('upgrade of dbt', :'base', pg_temp.with_macro(:'base', 'dbt.helper', 'y')),
             ('naming added', :'base', pg_temp.with_macro(:'base', 'shop.generate_schema_name', 'y')),
             ('naming removed', pg_temp.with_macro(:'base', 'shop.generate_database_name', 'y'), :'base'),
             ('naming of a package', :'base', pg_temp.with_macro(:'base', 'vendor.generate_schema_name', 'y')),
             ('nested ephemeral', :'base', edited(:'base', 'model.shop.inner', '{raw_code}', '"y"')))
         AS edits (edit, prod, pr)
LEFT JOIN dbt_state_select(prod, pr, 'state:impacted') ON true
GROUP BY 1 ORDER BY 1;

SELECT failure(format('SELECT dbt_state_%s(%s)', name, arguments))
FROM unnest('{changes,breaking_changes}'::text[]) AS name,
     unnest(ARRAY[$$NULL, doc('pr')$$, $$doc('prod'), NULL$$, $$doc('prod'), '{}'$$, $$doc('run_results'), doc('pr')$$]) AS arguments;
RESET client_min_messages;
\set VERBOSITY terse
SELECT count(*) FROM dbt_state_changes(doc('seed_over_1mb'), doc('seed_over_1mb'));
