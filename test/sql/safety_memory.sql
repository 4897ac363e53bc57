-- 10,000 calls in one session, failing ones among them, leave its memory as it was.
\set rounds `test -n "$VALGRIND" && echo 3 || echo 370`
\i test/shop.psql
SET client_min_messages = error;
CREATE TABLE manifests AS
SELECT jsonb_agg(doc - '{macros,docs,parent_map,child_map}'::text[] || jsonb_build_object('nodes', (
           SELECT jsonb_object_agg(key, value) FROM jsonb_each(doc -> 'nodes') WHERE key ~ 'model.shop.(dim_customers.v2|revenue_daily)$'))) AS docs
FROM unnest(ARRAY[:'prod', :'pr']::jsonb[]) AS doc;
CREATE VIEW failing AS SELECT day, 1 / (revenue - revenue) AS revenue FROM analytics_finance.revenue_daily;

CREATE PROCEDURE run(rounds int) LANGUAGE plpgsql AS $$
DECLARE
    prod jsonb := (SELECT docs -> 0 FROM manifests);
    pr jsonb := (SELECT docs -> 1 FROM manifests);
    call text;
BEGIN
    FOR i IN 1..rounds LOOP
        FOREACH call IN ARRAY ARRAY[
            'select($1, $2, ''state:impacted+ *'')', 'select($1, $2, ''nope:x'')', 'select($1, ''{}'')', 'changes($1, $2)',
            'breaking_changes($1, $2)', 'defer($1, $2)', 'models($1)', 'columns($1)', 'check_tags($1, ''{a}'')', 'drift($1)',
            'compare($1, $2, ''revenue_daily'')', 'report($1, $2, ''revenue_daily'', sample => 1)', 'save(''prod'', $1)',
            'artifact(''prod'')', 'artifact(''none'')', 'row_hash(ROW($1 -> ''metadata'', point(1, 1)))',
            'diff(''analytics_finance.revenue_daily'', ''ci_pr_1_finance.revenue_daily'', ''{day}'', ''day'')',
            'diff_summary(''analytics_finance.revenue_daily'', ''failing'')', 'diff(''failing'', ''failing'', ''{nope}'')',
            'schema_diff(''failing'', ''manifests'')', 'audit($2, $1)', 'impact($1, $2)', 'lineage($1)', 'preview($1, $2)',
            'review($1, $2, ''revenue_daily'', rerun => true)', 'profile_diff(''analytics_finance.revenue_daily'', ''failing'')',
            'read_json(convert_to(($1 -> ''metadata'')::text, ''UTF8''), ''file'')'] LOOP
            BEGIN
                EXECUTE 'SELECT count(*) FROM dbt_state_' || call USING prod, pr;
            EXCEPTION WHEN invalid_parameter_value OR division_by_zero OR undefined_column THEN
                NULL;
            END;
        END LOOP;
        COMMIT;
    END LOOP;
END $$;
CREATE VIEW memory AS SELECT sum(used_bytes) AS bytes FROM pg_backend_memory_contexts WHERE name <> 'MessageContext';

CALL run(10);
SELECT bytes AS before FROM memory \gset
CALL run(:rounds);
SELECT bytes AS later FROM memory \gset
SELECT :later - :before < 20000 AS flat;
\i test/shop_end.psql
