-- What only the other server knows of the tables that schema_map leads to: its views, and how it sorts text.
\set socket `echo "$PGHOST"`
\set home :DBNAME
\c postgres - - 5433
CREATE DATABASE mapped TEMPLATE template0 LOCALE 'C.UTF-8';
\c mapped
CREATE SCHEMA prod;
CREATE TABLE prod.m AS SELECT 1 AS id, 'é' AS name;
CREATE TABLE prod.other AS TABLE prod.m;
CREATE VIEW prod.on_m AS TABLE prod.m;
CREATE FUNCTION prod.first_id() RETURNS int LANGUAGE sql AS 'SELECT min(id) FROM prod.on_m';
CREATE VIEW prod.on_function AS SELECT prod.first_id() AS id;
CREATE VIEW prod.on_other AS TABLE prod.other;

\c :home - - 5432
\i test/review.psql
CREATE EXTENSION IF NOT EXISTS postgres_fdw SCHEMA review;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'socket', port '5433', dbname 'mapped');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
IMPORT FOREIGN SCHEMA prod FROM SERVER far INTO review;
CREATE FUNCTION far_project(side text, parts jsonb) RETURNS jsonb
RETURN replace(project(side, parts)::text, current_database(), 'mapped')::jsonb;

CREATE FUNCTION effect_on_reader(reader jsonb) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(min(effect), 'untouched')
    FROM dbt_state_impact(far_project('prod', reader || compiled('m', $s$select 1 as id, 'é' as name$s$)),
                          far_project('ci', reader || compiled('m', $s$select 2 as id, 'é' as name$s$)), '{"mapped.prod": "review"}')
    WHERE unique_id = 'model.p.reader'
$$;
CREATE VIEW readers AS
    SELECT relation, expected, effect_on_reader(compiled('reader', 'select id from mapped.prod.' || relation)) AS undeclared,
           effect_on_reader(compiled('reader', 'select id from mapped.prod.' || relation, parents => '{source.p.s}')
                            || part('source.p.s', more => jsonb_build_object('schema', 'prod', 'identifier', relation, 'source_name', 's',
                                                                             'relation_name', 'mapped.prod.' || relation))) AS as_source
    FROM (VALUES ('on_m', 'unknown'), ('on_function', 'unknown'), ('on_other', 'untouched')) AS cases (relation, expected);
TABLE readers;

-- If the server cannot be asked, any of its sources may be such a view.
BEGIN;
DROP USER MAPPING FOR CURRENT_USER SERVER far;
SELECT relation, 'unknown' AS expected, as_source FROM readers;
ROLLBACK;

-- Here upper() leaves é alone, and there it does not.
CREATE FUNCTION previewed(before text, after text, child text DEFAULT 'select 1 as id') RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(concat_ws(': ', split_part(unique_id, '.', 3), status, detail), ' | ' ORDER BY unique_id)
    FROM dbt_state_preview(
        far_project('prod', compiled('a', 'select ' || before || ' as x from mapped.prod.other') || compiled('b', child, parents => '{a}')),
        far_project('ci', compiled('a', 'select ' || after || ' as x from mapped.prod.other') || compiled('b', child, parents => '{a}')),
        schema_map => '{"mapped.prod": "review"}')
$$;
SELECT 'a: error' AS expected, previewed('name', 'upper(name)');
SELECT 'a: identical' AS expected, previewed($$name = 'é'$$, $$not name || '' <> 'é'$$);
SELECT 'b: error' AS expected, previewed('name', $$name || 'a'$$, 'select max(x) as x from mapped.<side>.a');
DROP SERVER far CASCADE;
\i test/review_end.psql

\c postgres - - 5433
DROP DATABASE mapped WITH (FORCE);
