-- Personal data is followed through what dbt does not build, and masked where it cannot be.
\i test/review.psql
CREATE TABLE people (id int, email text, city text) PARTITION BY LIST (id);
CREATE TABLE first_people PARTITION OF people DEFAULT;
INSERT INTO people VALUES (1, 'secret', 'town');
CREATE TABLE cities AS SELECT 1 AS id, 'town' AS city;

CREATE VIEW renamed AS SELECT id, upper(email) AS a, city AS b FROM people;
CREATE MATERIALIZED VIEW nested AS SELECT id, b AS a, a || '!' AS b FROM renamed;
CREATE VIEW "Whole Rows" AS SELECT id, people::text AS a, city AS b FROM people;
CREATE VIEW harmless AS SELECT id, city AS a, city AS b FROM cities;
CREATE FUNCTION email_of(int) RETURNS text LANGUAGE sql AS 'SELECT email FROM people WHERE id = $1';
CREATE FUNCTION city_of(int) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN CASE WHEN $1 > 9 THEN city_of(1) ELSE (SELECT city FROM cities) END; END';
CREATE FUNCTION indirect(int) RETURNS text RETURN email_of($1);
CREATE FUNCTION dynamic(int) RETURNS text LANGUAGE plpgsql AS $$ DECLARE t text; BEGIN EXECUTE 'SELECT email FROM peo' || 'ple' INTO t; RETURN t; END $$;
CREATE FUNCTION as_xml(int) RETURNS text LANGUAGE sql AS $$ SELECT query_to_xml('TABLE peo' || 'ple', true, true, '')::text $$;
CREATE FUNCTION all_rows() RETURNS TABLE (id int, a text, b text) LANGUAGE sql AS 'TABLE "Whole Rows"';
CREATE VIEW calling AS SELECT id, email_of(id) AS a, city_of(id) AS b FROM cities;
CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = email_of);
CREATE TABLE prod.staged AS SELECT id, email AS a, city AS b FROM people;
CREATE VIEW over_model AS TABLE prod.staged;

CREATE FUNCTION source(name text, columns jsonb DEFAULT '{}') RETURNS jsonb
RETURN part('source.p.' || name, more => jsonb_build_object(
    'source_name', 'review', 'identifier', name, 'schema', 'review', 'relation_name', 'review.' || name, 'columns', columns));
CREATE FUNCTION others() RETURNS jsonb
RETURN source('people', '{"email": {"tags": ["pii"]}}') || source('nested')
       || compiled('staged', 'select id, email as a, city as b from review.people', parents => '{source.p.people}');

-- Which of the columns a and b are masked in the sample of a model with this SQL?
CREATE FUNCTION masked(sql text, parents text[] DEFAULT '{}', more jsonb DEFAULT '{}') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    model jsonb := compiled('m', sql, parents => parents, more => more) || others();
BEGIN
    CALL fill('m', $q$SELECT 1 AS id, '' AS a, '' AS b LIMIT 0$q$, $q$SELECT 1 AS id, '' AS a, '' AS b$q$);
    RETURN (SELECT coalesce(string_agg(name, '' ORDER BY name) FILTER (WHERE value = '(masked)' AND name <> 'id'), '-')
            FROM dbt_state_compare(project('prod', model), project('ci', model), 'm'), jsonb_each_text(samples #> '{0,ci_row}') AS cell (name, value));
END $$;

SELECT want, masked(sql), sql FROM (VALUES
    ('a', 'select * from review.renamed'),
    ('b', 'select * from review.nested'),
    ('a', 'select * from "Whole Rows"'),
    ('-', 'select * from review.harmless'),
    ('a', 'select * from review.calling'),
    ('a', 'select * from review.over_model'),
    ('a', 'select id, email as a, city as b from review.first_people'),
    ('a', 'select id, email_of(id) as a, city_of(id) as b from review.cities'),
    ('a', 'select id, indirect(id) as a, city as b from review.cities'),
    ('a', 'select id, ### id as a, city as b from review.cities'),
    ('ab', 'select id, dynamic(id) as a, as_xml(id) as b from review.cities'),
    ('a', $$select id, table_to_xml('review.people', true, true, '')::text as a, city as b from review.cities$$),
    ('ab', 'select * from all_rows()'),
    ('ab', 'select * from review.renamed for share'),
    ('-', 'select * from review.harmless for share')) AS cases (want, sql);

-- A view that is declared as a source, and a branch that the compile did not show.
SELECT 'b', masked('select * from review.nested', '{source.p.nested}');
SELECT want, masked('select * from review.harmless', more => jsonb_build_object('raw_code',
    format('select * from review.harmless {%% if is_incremental() %%} union select * from review.%s {%% endif %%}', name)))
FROM (VALUES ('ab', 'renamed'), ('-', 'harmless')) AS cases (want, name);

-- A foreign table may be a view of anything, unless the project says what it holds.
CREATE FOREIGN DATA WRAPPER regress_nowhere;
CREATE SERVER regress_nowhere FOREIGN DATA WRAPPER regress_nowhere;
CREATE FOREIGN TABLE remote (id int, a text, b text) SERVER regress_nowhere;
SELECT 'ab', masked('select * from review.remote');
CREATE OR REPLACE FUNCTION source(name text, columns jsonb DEFAULT '{}') RETURNS jsonb
RETURN part('source.p.' || name, more => jsonb_build_object(
    'source_name', 'review', 'identifier', name, 'schema', 'review', 'relation_name', 'review.' || name, 'columns', columns))
    || part('source.p.remote', more => '{"source_name": "review", "identifier": "remote", "schema": "review", "columns": {"b": {"tags": ["pii"]}}}');
SELECT 'b', masked('select * from review.remote');
DROP FOREIGN DATA WRAPPER regress_nowhere CASCADE;

-- A view on a schema that the reviewer may not use goes by the names in it.
CREATE SCHEMA regress_private;
CREATE VIEW regress_private.people AS TABLE renamed;
CREATE VIEW regress_private.cities AS TABLE harmless;
CREATE VIEW public.private_people AS TABLE regress_private.people;
CREATE VIEW public.private_cities AS TABLE regress_private.cities;
CREATE ROLE regress_dbt_analyst;
GRANT ALL ON SCHEMA review, prod, ci TO regress_dbt_analyst;
DROP TABLE prod.m, ci.m;
SET ROLE regress_dbt_analyst;
SELECT 'ab', masked('select * from public.private_people');
SELECT '-', masked('select * from public.private_cities');
RESET ROLE;
DROP OWNED BY regress_dbt_analyst;
DROP ROLE regress_dbt_analyst;
DROP SCHEMA regress_private CASCADE;

-- An error of a test below such a model is withheld too.
\set failure '{"message": "Database Error in test t\\n  invalid input syntax for type integer: \\"secret\\""}'
SELECT name, dbt_state_review(project('prod', nodes), project('ci', nodes), sample => 1,
                              run_results => run(outcome('test.p.t', 'error', more => :'failure'))) #>> '{findings,0,cause}'
FROM unnest('{renamed,harmless}'::text[]) AS name,
     LATERAL (SELECT others() || compiled('m', 'select * from review.' || name) || part('test.p.t', parents => '{m}')) AS project (nodes);
\i test/review_end.psql
