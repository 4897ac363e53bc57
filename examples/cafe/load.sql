-- Loads the example into a database named cafe.  Run it in psql, from the top of the checkout.
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS dbt_state;

\set prod `cat examples/cafe/prod/manifest.json`
\set pr `cat examples/cafe/pr/manifest.json`
\set run_results `cat examples/cafe/pr/run_results.json`

-- This stands in for dbt, so that the example runs without it.  It runs the SQL that dbt ran.
CREATE PROCEDURE pg_temp.replay(run_results jsonb) LANGUAGE plpgsql AS $$
DECLARE
    result jsonb;
BEGIN
    FOR result IN SELECT jsonb_path_query(run_results, '$.results[*] ? (@.unique_id starts with "model.")') LOOP
        EXECUTE format('CREATE TABLE %s AS %s', result ->> 'relation_name', result ->> 'compiled_code');
    END LOOP;
END $$;

CREATE SCHEMA analytics;
CREATE SCHEMA ci_pr_1;
\set prod_results `cat examples/cafe/prod/run_results.json`
\ir raw.sql
CALL pg_temp.replay(:'prod_results');
\ir later_rows.sql
CALL pg_temp.replay(:'run_results');
RESET client_min_messages;
