-- Each rule that needs only a manifest: where it fires, and the nearest cases where it must not.
\i test/audit.psql
CREATE TABLE cases (number serial, rule text, fires boolean, label text, manifest jsonb, options jsonb);
CREATE FUNCTION fires(rule text, label text, nodes jsonb[], options jsonb DEFAULT '{}') RETURNS void
BEGIN ATOMIC INSERT INTO cases VALUES (DEFAULT, rule, true, label, manifest(VARIADIC nodes), options); END;
CREATE FUNCTION quiet(rule text, label text, nodes jsonb[], options jsonb DEFAULT '{}') RETURNS void
BEGIN ATOMIC INSERT INTO cases VALUES (DEFAULT, rule, false, label, manifest(VARIADIC nodes), options); END;
\set ECHO none
\o /dev/null

SELECT fires('direct_join_to_source', 'a source and a model', ARRAY[source('app.t'), model('a'), model('b', 'a app.t')]);
SELECT quiet('direct_join_to_source', 'a source and a seed', ARRAY[source('app.t'), node('seed.shop.s', more => '{"schema": "audit"}'), model('b', 'seed.shop.s app.t')]);
SELECT fires('duplicate_sources', 'one table twice', ARRAY[source('app.t'), source('crm.u', '{"identifier": "t"}'), source('app.v')]);
SELECT quiet('duplicate_sources', 'in two schemas', ARRAY[source('app.t'), source('crm.t', '{"schema": "crm"}')]);
SELECT fires('hard_coded_references', 'a qualified name', ARRAY[model('a', '', '{"raw_code": "select * from raw.t"}')]);
SELECT quiet('hard_coded_references', 'Python', ARRAY[model('a', '', '{"raw_code": "from os.path import join", "language": "python"}')]);
SELECT fires('marts_or_intermediate_dependent_on_source', 'by name and by folder', ARRAY[source('app.t'), model('int_a', 'app.t'), model('marts/b', 'app.t')]);
SELECT quiet('marts_or_intermediate_dependent_on_source', 'the name wins', ARRAY[source('app.t'), model('marts/stg_a', 'app.t'), model('rpt_b', 'app.t')]);
SELECT fires('model_fanout', 'three leaves, with tests', ARRAY[model('a'), model('b', 'a'), model('c', 'a'), model('d', 'a'), test('unique', 'd', 'id')]);
SELECT fires('model_fanout', 'one is exposed', ARRAY[model('a'), model('b', 'a'), model('c', 'a'), model('d', 'a'), exposure('d')]);
SELECT quiet('model_fanout', 'one has a child', ARRAY[model('a'), model('b', 'a'), model('c', 'a'), model('d', 'a'), model('e', 'd')]);
SELECT quiet('model_fanout', 'a higher threshold', ARRAY[model('a'), model('b', 'a'), model('c', 'a'), model('d', 'a')], '{"threshold": 4}');
SELECT fires('multiple_sources_joined', 'two', ARRAY[source('app.t'), source('app.u'), model('a', 'app.u app.t')]);
SELECT quiet('multiple_sources_joined', 'one twice, and an exposure', ARRAY[source('app.t'), source('app.u'), model('a', 'app.t app.t'), exposure('app.t app.u')]);
SELECT fires('rejoining_of_upstream_concepts', 'a triangle', ARRAY[model('a'), model('b', 'a'), model('c', 'a b')]);
SELECT quiet('rejoining_of_upstream_concepts', 'the middle is shared', ARRAY[model('a'), model('b', 'a'), model('c', 'a b'), model('d', 'b')]);
SELECT fires('root_models', 'no parent', ARRAY[model('a'), model('b', 'a')]);
SELECT quiet('root_models', 'a time spine, and another project''s child', ARRAY[model('days', '', '{"time_spine": {}}'), model('b', 'model.core.a')]);
SELECT fires('source_fanout', 'two models', ARRAY[source('app.t'), model('a', 'app.t'), model('b', 'app.t')]);
SELECT quiet('source_fanout', 'one is disabled', ARRAY[source('app.t'), model('a', 'app.t'), model('b', 'app.t', '{"config": {"enabled": false}}')]);
SELECT fires('staging_dependent_on_marts_or_intermediate', 'a mart', ARRAY[model('dim_a'), model('stg_b', 'dim_a')]);
SELECT quiet('staging_dependent_on_marts_or_intermediate', 'the other way', ARRAY[model('dim_a', 'stg_b'), model('stg_b')]);
SELECT fires('staging_dependent_on_staging', 'staging', ARRAY[model('stg_a'), model('stg_b', 'stg_a')]);
SELECT quiet('staging_dependent_on_staging', 'the innermost folder is base', ARRAY[model('staging/base/a'), model('stg_b', 'a')]);
SELECT fires('too_many_joins', 'seven', ARRAY(SELECT model('m' || n) FROM generate_series(1, 7) AS n) || model('a', 'm1 m2 m3 m4 m5 m6 m7'));
SELECT quiet('too_many_joins', 'six', ARRAY(SELECT model('m' || n) FROM generate_series(1, 7) AS n) || model('a', 'm1 m2 m3 m4 m5 m6 m6'));
SELECT fires('unused_sources', 'only tested', ARRAY[source('app.t'), test('unique', 'app.t', 'id')]);
SELECT quiet('unused_sources', 'a package reads it', ARRAY[source('app.t'), node('model.utils.a', ids('app.t'))]);

SELECT fires('missing_primary_key_tests', 'on two columns', ARRAY[model('a'), test('unique', 'a', 'id'), test('not_null', 'a', 'x')]);
SELECT fires('missing_primary_key_tests', 'one test twice', ARRAY[model('a'), test('not_null', 'a', 'id'), test('not_null', 'a', 'ID')]);
SELECT fires('missing_primary_key_tests', 'arguments that name two columns', ARRAY[model('a'),
    test('unique', 'a', more => '{"test_metadata": {"name": "unique", "kwargs": {"column_name": "id"}}}'),
    test('not_null', 'a', more => '{"test_metadata": {"name": "not_null", "kwargs": {"column_name": "x"}}}')]);
SELECT quiet('missing_primary_key_tests', 'an argument that names the column', ARRAY[model('a'), test('not_null', 'a', 'id'),
    test('unique', 'a', more => '{"test_metadata": {"name": "unique", "kwargs": {"column_name": "id"}}}')]);
SELECT fires('missing_primary_key_tests', 'a key that nothing enforces', ARRAY[model('a', '', '{"constraints": [{"type": "primary_key"}]}')]);
SELECT fires('missing_primary_key_tests', 'sources too', ARRAY[source('app.t')], '{"resource_types": ["model", "source"]}');
SELECT quiet('missing_primary_key_tests', 'both tests', ARRAY[model('a'), test('unique', 'a', 'id'), test('not_null', 'a', 'id'), source('app.t')]);
SELECT quiet('missing_primary_key_tests', 'a combination', ARRAY[model('a'), test('dbt_utils.unique_combination_of_columns', 'a')]);
SELECT quiet('missing_primary_key_tests', 'a test and a constraint', ARRAY[model('a', '', '{"columns": {"id": {"constraints": [{"type": "not_null"}]}}}'), test('unique', 'a', 'id')]);
SELECT quiet('missing_primary_key_tests', 'an enforced key', ARRAY[model('a', '', '{"constraints": [{"type": "primary_key"}], "contract": {"enforced": true}}')]);
SELECT quiet('missing_primary_key_tests', 'a macro''s name', ARRAY[model('a'), test('dbt_constraints.primary_key', 'a', 'id')], '{"tests": [["dbt_constraints.test_primary_key"]]}');
SELECT fires('sources_without_freshness', 'empty thresholds', ARRAY[source('app.t', '{"freshness": {"warn_after": {"count": null, "period": null}}}')]);
SELECT quiet('sources_without_freshness', 'in either place', ARRAY[source('app.t', '{"freshness": {"error_after": {"count": 1, "period": "day"}}}'),
    source('app.u', '{"config": {"freshness": {"warn_after": {"count": 1, "period": "day"}}}}')]);
SELECT fires('test_coverage', 'the target of a relationship is not tested', ARRAY[model('a'), model('b'), model('c'),
    test('relationships', 'a', 'id', '{"depends_on": {"nodes": ["model.shop.a", "model.shop.b"]}}'), node('test.shop.singular', ids('c'))]);
SELECT quiet('test_coverage', 'the target is met', ARRAY[model('a'), model('b'), test('unique', 'a', 'id')], '{"target": 50}');
SELECT quiet('test_coverage', 'no models', ARRAY[source('app.t')]);

SELECT fires('documentation_coverage', 'half', ARRAY[model('a'), model('b', '', '{"description": "B."}')]);
SELECT quiet('documentation_coverage', 'all', ARRAY[model('b', '', '{"description": "B."}')]);
SELECT fires('undocumented_models', 'white space', ARRAY[model('a', '', '{"description": " \n"}')]);
SELECT quiet('undocumented_models', 'described, or a package''s', ARRAY[model('a', '', '{"description": "A."}'), node('model.utils.b')]);
SELECT fires('undocumented_source_tables', 'only the source', ARRAY[source('app.t', '{"source_description": "The app."}')]);
SELECT quiet('undocumented_source_tables', 'described', ARRAY[source('app.t', '{"description": "T."}')]);
SELECT fires('undocumented_sources', 'once for each', ARRAY[source('app.t', '{"description": "T."}'), source('app.u'), source('crm.v')]);
SELECT quiet('undocumented_sources', 'described', ARRAY[source('app.t', '{"source_description": "The app."}')]);

SELECT fires('model_directories', 'another layer''s', ARRAY[model('marts/int_a'), model('marts/rpt_b')]);
SELECT fires('model_directories', 'not its source''s, at any depth', ARRAY[source('app.t'), source('crm.u'), model('base_a', 'app.t'),
    model('staging/stg_b', 'base_a'), model('staging/app/stg_c', 'app.t crm.u')]);
SELECT quiet('model_directories', 'in place, also on Windows', ARRAY[source('my_app.t'), model('staging/my-app/stg_a', 'my_app.t'), model('marts/intermediate/int_b'),
    model('stg_c', 'my_app.t', '{"original_file_path": "models\\staging\\my_app\\stg_c.sql"}')]);
SELECT fires('model_naming_conventions', 'no prefix', ARRAY[model('marts/orders'), model('stray')]);
SELECT quiet('model_naming_conventions', 'a prefix, or a time spine', ARRAY[model('marts/dim_a'), model('metricflow_time_spine')]);
SELECT fires('source_directories', 'at the top', ARRAY[source('app.t')]);
SELECT quiet('source_directories', 'in its folder', ARRAY[source('app.t', '{"original_file_path": "models/staging/app/s.yml"}')]);
SELECT fires('test_directories', 'a folder up', ARRAY[model('marts/a'), test('unique', 'a', 'id')]);
SELECT quiet('test_directories', 'beside it, or singular', ARRAY[model('a'), test('unique', 'a', 'id'), node('test.shop.s', ids('a'), '{"original_file_path": "tests/s.sql"}')]);

SELECT fires('chained_views_dependencies', 'six views', ARRAY(SELECT view('v' || n, 'v' || n - 1 || ' v1') FROM generate_series(2, 6) AS n) || view('v1') || model('a', 'v6'));
SELECT quiet('chained_views_dependencies', 'five', ARRAY(SELECT view('v' || n, 'v' || n - 1) FROM generate_series(2, 6) AS n) || model('v1') || model('a', 'v6'));
SELECT quiet('chained_views_dependencies', 'a cycle', ARRAY[view('a', 'b'), view('b', 'a')]);
SELECT fires('exposure_parents_materializations', 'a view and a source', ARRAY[view('a'), model('b'), source('app.t'), exposure('a b app.t')]);
SELECT quiet('exposure_parents_materializations', 'a table on a view', ARRAY[view('a'), model('b', 'a'), exposure('b')]);

SELECT fires('exposures_dependent_on_private_models', 'protected', ARRAY[model('a'), model('b', '', '{"access": "public"}'), exposure('a b')]);
SELECT quiet('exposures_dependent_on_private_models', 'public, or a metric', ARRAY[model('b', '', '{"access": "public"}'), node('metric.shop.m'), exposure('b metric.shop.m')]);
SELECT fires('public_models_without_contract', 'none', ARRAY[model('a', '', '{"access": "public"}')]);
SELECT quiet('public_models_without_contract', 'enforced, or protected', ARRAY[model('a', '', '{"access": "public", "contract": {"enforced": true}}'), model('b')]);
SELECT fires('undocumented_public_models', 'each gap', ARRAY[model('a', '', '{"access": "public"}'), model('b', '', '{"access": "public", "description": "B.", "columns": {"id": {}}}')]);
SELECT quiet('undocumented_public_models', 'whole', ARRAY[model('a', '', '{"access": "public", "description": "A.", "columns": {"id": {"description": "Key."}}}'), model('b')]);

SELECT fires('allowed_tags', 'on a node and a column', ARRAY[model('a', '', '{"tags": ["nigthly"]}'), model('b', '', '{"columns": {"id": {"tags": ["secret"]}}}')], '{"tags": ["nightly"]}');
SELECT quiet('allowed_tags', 'a wildcard, and spaces', ARRAY[model('a', '', '{"tags": ["nightly", "layer/marts", "2024"]}')], '{"tags": [" nightly ", "layer/*", 2024]}');
SELECT fires('column_descriptions', 'one of two', ARRAY[model('a', '', '{"columns": {"id": {"description": "Key."}, "x": {"description": ""}}}')]);
SELECT quiet('column_descriptions', 'all', ARRAY[model('a', '', '{"columns": {"id": {"description": "Key."}}}')]);
SELECT fires('column_name_patterns', 'by a synonym, and for all', ARRAY[model('a', '', '{"columns": {"paid": {"data_type": "BOOL"}, "Id": {}}}')], '{"patterns": {"boolean": "^is_", "*": "^[a-z_]+$"}}');
SELECT quiet('column_name_patterns', 'other types', ARRAY[model('a', '', '{"columns": {"is_paid": {"data_type": "bool"}, "n": {"data_type": "int"}, "x": {}}}')], '{"patterns": {"boolean": "^is_"}}');
SELECT fires('name_patterns', 'in the folder', ARRAY[model('staging/stg_a')], '{"patterns": {"path:models/staging": "^stg_\\w+__"}}');
SELECT quiet('name_patterns', 'outside it', ARRAY[model('staging/stg_app__a'), model('b')], '{"patterns": {"path:models/staging": "^stg_\\w+__"}}');
SELECT fires('required_meta', 'missing and empty', ARRAY[model('a', '', '{"meta": {"team": " ", "sla": {}}}')], '{"keys": ["team", "sla.hours"]}');
SELECT quiet('required_meta', 'nested, false, or on the source', ARRAY[model('a', '', '{"config": {"meta": {"team": false, "sla": {"hours": 0}}}}'),
    source('app.t', '{"source_meta": {"team": "x", "sla.hours": 1}}')], '{"keys": ["team", "sla.hours"], "resource_types": ["model", "source"]}');
SELECT fires('required_owner', 'none, or a stranger', ARRAY[model('a'), model('b', '', '{"meta": {"owner": ["finance", "nobody"]}}')], '{"owners": ["finance"]}');
SELECT quiet('required_owner', 'any owner', ARRAY[model('b', '', '{"meta": {"owner": "nobody"}}')]);
SELECT fires('required_tags', 'one of two', ARRAY[model('a', '', '{"tags": ["layer/marts"]}')], '{"tags": ["layer/*", "team/*"]}');
SELECT quiet('required_tags', 'both', ARRAY[model('a', '', '{"tags": ["layer/marts", "team/x"]}')], '{"tags": ["layer/*", "team/*"]}');
\o
\set ECHO all

SELECT format(E'%s, %s\n    %s', rule, label, array_to_string(ARRAY(SELECT findings(rule, manifest, options)), E'\n    '))
FROM cases WHERE fires ORDER BY number;

-- No case goes the wrong way, and no rule lacks one of either kind.
SELECT rule, label FROM cases WHERE fires <> EXISTS (SELECT FROM findings(rule, manifest, options));
SELECT rule FROM dbt_state_rules() LEFT JOIN cases USING (rule) WHERE topic <> 'warehouse'
GROUP BY rule HAVING count(DISTINCT fires) < 2;

-- The manual has the same rules as the table, each under its topic.
\set manual `cat docs/audit.md`
WITH documented AS (
    SELECT lower(split_part(section, E'\n', 1)) AS topic, line
    FROM regexp_split_to_table(:'manual', E'\n###? ') AS section, string_to_table(section, E'\n') AS line
    WHERE section ~ '\| rule \| finds' AND line ~ '^\| `\w+` \| [A-Z]'),
real AS (
    SELECT topic, format('| `%s` | %s | %s |', rule, description,
                         (SELECT string_agg(format('`%s: %s`', key, value), ', ' ORDER BY key) FROM jsonb_each(settings))) AS line
    FROM dbt_state_rules())
SELECT 'only in the manual', * FROM (TABLE documented EXCEPT TABLE real) AS extra
UNION ALL SELECT 'not in the manual', * FROM (TABLE real EXCEPT TABLE documented) AS missing;
SELECT topic, severity, count(*) FROM dbt_state_rules() GROUP BY 1, 2 ORDER BY 1;

-- What counts as a hard-coded name.
SELECT code, (SELECT related FROM dbt_state_audit(manifest(model('a', '', jsonb_build_object('raw_code', code))))
              WHERE rule = 'hard_coded_references')
FROM unnest(ARRAY[
    'select * from (select * FROM raw.t) x join db."Raw".u, v', 'select * from only raw.t;', 'select * from "t"',
    'select * from {{ var("t") }} join {{ target.schema }}.u join raw.{{ name }}', 'select * from /* it''s */ raw.t {# '' #}',
    'select trim((select x from raw.t))', $$select '{{ var('it''s') }}' from raw.t$$,
    'select * from {{ ref("t") }} t join {{ variant() }} join cte', 'with "T" as (select 1) select * from "T"',
    'select extract(day from t.at), substring(t.x from t.y), a is distinct from t.b', 'select * from pg_catalog.generate_series(1, 2)',
    $$select 'from raw.t' /* from raw.t */ {# from raw.t #} {% from a.b import c %} -- from raw.t$$,
    'select valid_from, t.from_id', 'from', 'from "', 'from {{', 'from raw.', '', ')) from '' /*']) AS code;

SET client_min_messages = warning;
DROP SCHEMA audit CASCADE;
