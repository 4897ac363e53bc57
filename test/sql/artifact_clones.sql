-- Only a view of all of prod's rows and columns is a clone.  Any other is a leftover that shadows prod.
\pset format unaligned
BEGIN;
CREATE SCHEMA clone_prod;
CREATE SCHEMA clone_ci;
CREATE TABLE clone_prod.t (a int, dropped int, b int);
ALTER TABLE clone_prod.t DROP dropped;

CREATE FUNCTION pg_temp.project(schema text) RETURNS jsonb LANGUAGE sql AS $$
    SELECT manifest(node('model.shop.t', more => jsonb_build_object('schema', schema)),
                    node('model.shop.reader', '{model.shop.t}', jsonb_build_object('schema', schema)))
$$;
CREATE FUNCTION pg_temp.problem(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE 'CREATE VIEW clone_ci.t AS ' || query;
    SELECT problem INTO STRICT result FROM dbt_state_defer(pg_temp.project('clone_prod'), pg_temp.project('clone_ci'), 'reader');
    DROP VIEW clone_ci.t;
    RETURN result;
END $$;

SELECT query, pg_temp.problem(query) FROM unnest(ARRAY[
    'SELECT * FROM clone_prod.t',
    'SELECT a, b FROM clone_prod.t',
    'SELECT a FROM clone_prod.t',
    'SELECT b, a FROM clone_prod.t',
    'SELECT b AS a, a AS b FROM clone_prod.t',
    'SELECT *, t FROM clone_prod.t',
    'SELECT * FROM clone_prod.t WHERE a > 0',
    'SELECT * FROM ONLY clone_prod.t',
    'SELECT * FROM clone_prod.t TABLESAMPLE BERNOULLI (1)']) AS query;
ROLLBACK;
