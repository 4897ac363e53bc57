-- What an audit judges: its config, exceptions, selector and baseline.
\i test/audit.psql
SELECT manifest(source('app.t'), source('app.u'), model('staging/stg_a', 'app.t app.u'), model('staging/stg_a_unioned', 'app.t app.u'),
                model('marts/fct_b', 'stg_a app.t app.u', '{"tags": ["legacy"], "patch_path": "shop://models/marts/b.yml"}'),
                node('model.utils.c', ids('app.t app.u'), '{"schema": "audit", "original_file_path": "models/c.sql"}')) AS project \gset
\set rule '''multiple_sources_joined'''

-- A whole row.  The path is the file to mend.
SELECT * FROM dbt_state_audit(:'project', selector => 'fct_b') WHERE rule IN (:rule, 'undocumented_models');

-- A rule's own severity comes before its topic's.  YAML reads a bare off as false.
SELECT config, (SELECT string_agg(DISTINCT severity, ' ') FROM dbt_state_audit(:'project', config => config) WHERE rule = :rule)
FROM unnest(ARRAY['{}', '{"rules": null}', '{"rules": {"multiple_sources_joined": "ERROR"}}', '{"rules": {"fct_multiple_sources_joined": false}}',
                  '{"topics": {"modeling": "error"}, "rules": {"multiple_sources_joined": {}}}',
                  '{"topics": {"modeling": "off"}, "rules": {"multiple_sources_joined": {"severity": "warn"}}}']::jsonb[]) AS config;

-- Conventions are off until configured, and one that is on without its setting does not pass.
SELECT count(*) FROM dbt_state_audit(:'project') JOIN dbt_state_rules() USING (rule) WHERE topic = 'conventions';
SELECT rule, severity, detail FROM dbt_state_audit(:'project', config => '{"topics": {"conventions": "warn"}, "rules": {"allowed_tags": "error"}}')
WHERE detail LIKE '%setting%';

-- Which nodes are assessed.
SELECT config, (SELECT string_agg(split_part(unique_id, '.', 3) || CASE WHEN path IS NULL THEN ' (no path)' ELSE '' END, ' ')
                FROM dbt_state_audit(:'project', config => config) WHERE rule = :rule)
FROM unnest(ARRAY['{}', '{"packages": "utils"}', '{"exclude": ["tag:legacy", "stg_a"]}',
                  '{"rules": {"multiple_sources_joined": {"exceptions": "path:models/staging"}}}',
                  '{"rules": {"multiple_sources_joined": {"selector": "+fct_b"}}}']::jsonb[]) AS config;

-- A node excuses itself, and a source all its tables.
SELECT rule FROM dbt_state_audit(manifest(model('rpt_a', '', '{"meta": {"dbt_state": {"audit_exceptions": ["root_models", "documentation_coverage"]}}}'),
                                          source('app.t', '{"source_meta": {"dbt_state": {"audit_exceptions": "unused_sources"}}}')))
WHERE rule IN ('root_models', 'documentation_coverage', 'undocumented_models', 'unused_sources');

-- The rows of dbt-project-evaluator's seed.
SELECT seed.*, (SELECT string_agg(regexp_replace(unique_id || related::text, '\w+\.shop\.', '', 'g'), ' ')
                FROM dbt_state_audit(:'project', config => jsonb_build_object('evaluator_exceptions', ARRAY[seed]))
                WHERE 'fct_' || rule = fct_name)
FROM (VALUES ('fct_multiple_sources_joined', 'child', 'stg_%_unioned'), ('fct_multiple_sources_joined', 'source_parents', 'app.t, app.u'),
             ('fct_marts_or_intermediate_dependent_on_source', 'parent', 'app.t'), ('fct_marts_or_intermediate_dependent_on_source', 'parent', 'app.%'),
             ('fct_source_fanout', 'parent', 'app.t'), ('fct_undocumented_models', 'model_type', 'staging'),
             ('fct_undocumented_sources', 'source_name', 'app'), ('fct_model_directories', 'current_file_path', '%unioned.sql'))
     AS seed (fct_name, column_name, id_to_exclude);

-- Layers can be changed and added.
SELECT findings('model_naming_conventions', manifest(model('marts/orders'), model('src/a'), model('util/u_b'), model('util/c')),
                more => '{"layers": {"marts": {"prefixes": []}, "staging": {"folder": "src"}, "util": {"folder": "util", "prefixes": "u_"}}}');

-- Against a baseline: nothing if all is as it was, and then only the new node and the new parent.
SELECT count(*) FROM dbt_state_audit(:'project', :'project');
SELECT manifest(model('stg_a'), model('stg_b'), model('stg_c', 'stg_a'), model('stg_d', 'stg_a')) AS before,
       manifest(model('stg_a'), model('stg_b'), model('stg_c', 'stg_a stg_b'), model('stg_d', 'stg_a'), model('stg_e', 'stg_a')) AS after \gset
SELECT findings('staging_dependent_on_staging', :'after', baseline => :'before');
SELECT findings('documentation_coverage', :'after', baseline => :'before');
SELECT findings('documentation_coverage', :'after', baseline => :'before', selector => 'stg_a');
SELECT findings('staging_dependent_on_staging', :'after', baseline => :'before', selector => 'state:new');
SELECT count(*) FROM dbt_state_audit(:'before', :'after') WHERE severity = 'warn';

-- A number is worse only if it grows, and a source stays the same whichever table comes first.
SELECT parents, (SELECT count(*) FROM findings('too_many_joins', manifest(model('a'), model('b'), model('c'), model('d'), model('x', parents)), '{"threshold": 2}',
                                               manifest(model('a'), model('b'), model('c'), model('d'), model('x', 'a b c'))))
FROM unnest('{a b,a b d,a b c d}'::text[]) AS parents;
SELECT findings('undocumented_sources', manifest(source('app.a'), source('app.t'), source('crm.t')), baseline => manifest(source('app.t')));

-- A node that leaves an exception is new to the rule.  The baseline need not know the selector, or be right itself.
SELECT findings('root_models', manifest(model('a'), model('old/b')), '{"exceptions": "path:models/old"}', manifest(model('old/a')));
SELECT findings('root_models', manifest(model('a'), model('b')) || '{"selectors": {"old": {"definition": "b"}}}', '{"exceptions": "selector:old"}',
                manifest(model('a', '', '{"meta": {"dbt_state": {"audit_exceptions": ["typo"]}}}')));

-- Mistakes.
SELECT failure(format('SELECT FROM dbt_state_audit(%L, config => %L)', :'project', config))
FROM unnest(ARRAY[
    '[]', 'null', '{"rule": {}}', '{"rules": []}', '{"rules": {"root_model": "off"}}', '{"rules": {"": "off"}}', '{"rules": {"root_models": "fatal"}}',
    '{"rules": {"root_models": true}}', '{"rules": {"root_models": null}}', '{"rules": {"root_models": "off", "fct_root_models": "warn"}}',
    '{"rules": {"model_fanout": {"treshold": 1}}}', '{"rules": {"model_fanout": {"threshold": 0}}}', '{"rules": {"model_fanout": {"threshold": 1.5}}}',
    '{"rules": {"model_fanout": {"threshold": "3"}}}', '{"rules": {"test_coverage": {"target": 1e400}}}',
    '{"rules": {"root_models": {"severity": "off", "exceptions": "tga:x"}}}', '{"rules": {"root_models": {"exceptions": [""]}}}',
    '{"rules": {"required_meta": {"resource_types": "models"}}}', '{"rules": {"name_patterns": {"patterns": {"a": "("}}}}',
    '{"rules": {"undocumented_columns": {"resource_types": []}}}',
    '{"rules": {"missing_primary_key_tests": {"tests": [[]]}}}', '{"topics": {"modelling": "off"}}', '{"packages": ["util"]}',
    '{"layers": {"marts": {"prefix": "x"}}}', '{"layers": {"marts": {"folder": "models/marts"}}}', '{"environment": " "}', '{"schema_map": []}',
    '{"exclude": "state:modified"}', '{"evaluator_exceptions": [{"fct_name": "fct_root_model"}]}',
    '{"evaluator_exceptions": [{"fct_name": "fct_root_models", "column_name": "childs", "id_to_exclude": "a"}]}',
    '{"evaluator_exceptions": [{"fct_name": "fct_root_models", "column_name": "child", "id_to_exclude": "a\\"}]}']) AS config;
SELECT failure($$SELECT FROM dbt_state_audit(manifest(model('a', '', '{"meta": {"dbt_state": {"audit_exceptions": ["root_model"]}}}')))$$);
SELECT failure('SELECT FROM dbt_state_audit(NULL)');
SELECT failure($$SELECT FROM dbt_state_audit(doc('pr'), '{}')$$);
SELECT failure($$SELECT FROM dbt_state_audit(doc('pr'), selector => '')$$);

SET client_min_messages = warning;
DROP SCHEMA audit CASCADE;
