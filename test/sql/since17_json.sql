-- The SQL/JSON of PostgreSQL 17.  No clause of it may be passed over.
\set ECHO none
\i test/impact/projects.psql
\set ECHO all
\pset format unaligned

SELECT want, change(before, after), after FROM (VALUES
    ('none', $$select json_value(j, '$.a') as v from t$$, $$select JSON_VALUE(t.j, '$.a' RETURNING text) v from t$$),
    ('v values', $$select json_value(j, '$.a') as v from t$$, $$select json_value(j, '$.b') as v from t$$),
    ('v values', $$select json_value(j, '$.a') as v from t$$, $$select json_value(j, '$.a' default 'x' on empty) as v from t$$),
    ('v values', $$select json_value(j, '$.a' default 'x' on error) as v from t$$, $$select json_value(j, '$.a' default 'y' on error) as v from t$$),
    ('v values', $$select json_value(j, '$[$i]' passing a as i) as v from t$$, $$select json_value(j, '$[$i]' passing b as i) as v from t$$),
    ('v values', $$select json_value(j, '$[$i]' passing a as i, b as k) as v from t$$, $$select json_value(j, '$[$i]' passing a as k, b as i) as v from t$$),
    ('v retyped', $$select json_value(j, '$.a') as v from t$$, $$select json_value(j, '$.a' returning int) as v from t$$),
    ('v values', $$select json_query(j, '$.a') as v from t$$, $$select json_query(j, '$.a' with wrapper) as v from t$$),
    ('v values', $$select json_query(j, '$.a') as v from t$$, $$select json_query(j, '$.a' omit quotes) as v from t$$),
    ('v values', $$select json_exists(j, '$.a') as v from t$$, $$select json_exists(j, '$.a' true on error) as v from t$$),
    ('v values', $$select json_object('k': a) as v from t$$, $$select json_object('k': a absent on null) as v from t$$),
    ('v values', $$select json_arrayagg(a) as v from t$$, $$select json_arrayagg(a null on null) as v from t$$),
    ('v values', $$select json_arrayagg(a order by id) as v from t$$, $$select json_arrayagg(a order by id desc) as v from t$$),
    ('v values', $$select g is json as v from t$$, $$select g is json with unique keys as v from t$$),
    ('v values', $$select g is json as v from t$$, $$select g is json array as v from t$$),
    ('none', $$select v from t, json_table(j, '$[*]' columns (v int path '$.a'))$$, $$select x.v from t, JSON_TABLE(j, '$[*]' COLUMNS (v int PATH '$.a')) AS x$$),
    ('rows', $$select v from t, json_table(j, '$[*]' columns (v int path '$.a'))$$, $$select v from t, json_table(j, '$.b[*]' columns (v int path '$.a'))$$),
    ('rows', $$select v from t, json_table(j, '$[*]' columns (v int path '$.a'))$$, $$select v from t, json_table(j, '$[*]' columns (v int path '$.b'))$$),
    ('rows', $$select v from t, json_table(j, '$' columns (nested path '$.a[*]' columns (v int path '$')))$$,
             $$select v from t, json_table(j, '$' columns (nested path '$.b[*]' columns (v int path '$')))$$)) AS cases (want, before, after);

-- The lineage sees each argument.
SELECT column_name, parent_column FROM dbt_state_lineage(project('prod', jsonb_build_object('m',
    $$select json_value(j, '$[$i]' passing a as i) as v from t$$))) WHERE column_name IS NOT NULL;
DROP SCHEMA raw CASCADE;
