-- The rules that read the catalog and the compiled SQL.
\i test/audit.psql
CREATE TABLE a (id int, dropped int, "Amount" int, extra int);
ALTER TABLE a DROP dropped;
CREATE TABLE b (id int);
SELECT model('a', '', '{"columns": {"ID": {}, "Amount": {}, "gone": {}}}') AS a, model('b', '', '{"columns": {"id": {}}}') AS b \gset

-- Model b is in order, and an ephemeral model has no relation to miss.
BEGIN READ ONLY;
SELECT findings(rule, manifest(:'a', :'b', model('e', '', '{"config": {"materialized": "ephemeral"}, "columns": {"x": {}}}')))
FROM unnest('{undocumented_columns,missing_columns}'::text[]) AS rule;
COMMIT;

-- What cannot be looked at does not pass.
SELECT severity, unique_id, related, detail FROM dbt_state_audit(manifest(:'b', model('c'), model('d'))) WHERE rule = 'undocumented_columns';
SELECT findings('missing_columns', manifest(:'a'::jsonb || '{"database": "live"}'), '"error"');
SELECT findings('missing_columns', manifest(:'a'::jsonb || '{"database": "live"}'), more => '{"schema_map": {"live.audit": "audit"}}');

-- A pull request is judged by what it built.  What it left alone needs no relation in CI.
CREATE SCHEMA audit_ci;
CREATE TABLE audit_ci.a (id int, "Amount" int, extra int, added int);
SELECT manifest(:'a', :'b', model('c')) AS prod,
       manifest(:'a'::jsonb || '{"schema": "audit_ci", "raw_code": "edited"}', :'b'::jsonb || '{"schema": "audit_ci", "columns": {"id": {}, "typo": {}}}',
                model('c', '', '{"schema": "audit_ci"}'), model('unbuilt', '', '{"schema": "audit_ci"}')) AS pr \gset
SELECT findings(rule, :'pr', baseline => :'prod') FROM unnest('{undocumented_columns,missing_columns}'::text[]) AS rule;

-- Once an edit is deployed, the baseline's table is gone, so all of its columns count.
SELECT findings('undocumented_columns', manifest(:'a'::jsonb || '{"raw_code": "edited"}'), baseline => manifest(:'a'));

SET client_min_messages = warning;
DROP SCHEMA audit, audit_ci CASCADE;
