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

-- A pull request is assessed by what it built.  What it left alone needs no relation in CI.
CREATE SCHEMA audit_ci;
CREATE TABLE audit_ci.a (id int, "Amount" int, extra int, added int);
SELECT manifest(:'a', :'b', model('c')) AS prod,
       manifest(:'a'::jsonb || '{"schema": "audit_ci", "raw_code": "edited"}', :'b'::jsonb || '{"schema": "audit_ci", "columns": {"id": {}, "typo": {}}}',
                model('c', '', '{"schema": "audit_ci"}'), model('unbuilt', '', '{"schema": "audit_ci"}')) AS pr \gset
SELECT findings(rule, :'pr', baseline => :'prod') FROM unnest('{undocumented_columns,missing_columns}'::text[]) AS rule;

-- Once an edit is deployed, the baseline's table is gone, so all of its columns count.
SELECT findings('undocumented_columns', manifest(:'a'::jsonb || '{"raw_code": "edited"}'), baseline => manifest(:'a'));

-- Compiled SQL.  A parent's name in it is its relation.
CREATE TABLE people (id int, email text, born date);
CREATE TABLE legacy (id int);
CREATE FUNCTION compiled(name text, parents text, sql text, more jsonb DEFAULT '{}') RETURNS jsonb RETURN
    model(name, parents, jsonb_build_object('raw_code', sql, 'compiled_code', sql, 'language', 'sql') || more);
SELECT source('app.people') AS people, compiled('stg', 'app.people', 'select * from audit.people') AS stg \gset

-- The analyzer sees a bare name, a list of tables and another model, and is not fooled by a CTE.
SELECT findings('undeclared_relations', manifest(:'people', :'stg',
    compiled('bare', '', 'select * from legacy'), compiled('listed', 'app.people', 'select 1 as n from audit.people, audit.stg'),
    compiled('fine', 'stg', 'with legacy as (table audit.stg) select id from legacy, pg_class where id = relpages'),
    compiled('garbled', '', 'select from where'), model('uncompiled')));
SELECT findings('undeclared_relations', manifest(model('uncompiled')), '"error"');

-- Who reads the columns id, email and born of stg?
SELECT label, ARRAY(SELECT findings('unused_columns', manifest(VARIADIC ARRAY[:'people', :'stg']::jsonb[] || readers)))
FROM compiled('ids', 'stg', 'with s as (select * from audit.stg) select id from s') AS ids,
     LATERAL (VALUES ('a leaf', '{}'), ('a star that is dropped', ARRAY[ids]),
             ('a filter and a sort', ARRAY[compiled('m', 'stg', 'select id from audit.stg where born is null order by email')]),
             ('a whole row', ARRAY[compiled('m', 'stg', 'select to_jsonb(s) from audit.stg as s')]),
             ('tests', ARRAY[ids, test('unique', 'stg', 'email', '{"test_metadata": {"name": "unique", "kwargs": {"column_name": "email"}}}'),
                             node('test.shop.s', ids('stg'), '{"schema": "audit", "compiled_code": "select born from audit.stg"}')]),
             ('a branch that was not compiled', ARRAY[ids || '{"raw_code": "{% if is_incremental() %} where born > now() {% endif %}", "config": {"materialized": "incremental"}}']),
             ('an exposure', ARRAY[ids, exposure('stg')]),
             ('an unknown reader', ARRAY[ids, model('uncompiled', 'stg')])) AS cases (label, readers);
SELECT findings('unused_columns', manifest(:'people', :'stg'::jsonb || '{"access": "public"}', compiled('ids', 'stg', 'select id from audit.stg')));
SELECT 'a mart has readers outside dbt', count(*)
FROM findings('unused_columns', manifest(:'people', :'stg'::jsonb || '{"name": "fct_people"}', compiled('ids', 'stg', 'select id from audit.stg')));

-- A pull request that stops reading a column is told so, and also if that cannot be known.
SELECT findings('unused_columns', manifest(:'people', :'stg', reader), baseline => manifest(:'people', :'stg', old_reader))
FROM (VALUES (compiled('m', 'stg', 'select id from audit.stg'), compiled('m', 'stg', 'select id, born from audit.stg')),
             (model('m', 'stg', '{"raw_code": "new"}'), model('m', 'stg', '{"raw_code": "old"}'))) AS edits (reader, old_reader);

-- Personal data.
SELECT source('app.people', '{"columns": {"EMAIL": {"tags": ["PII"]}}}') AS marked,
       :'stg'::jsonb || '{"columns": {"email": {"config": {"meta": {"contains_pii": "True"}}}}}' AS marked_stg \gset
SELECT findings('unmarked_personal_data', manifest(:'marked', :'stg',
    compiled('renamed', 'stg', 'select id, lower(email) as contact from audit.stg'), compiled('filtered', 'stg', 'select id from audit.stg where email is null'),
    compiled('hashed', 'stg', 'select md5(email) as hash, email as copy from audit.stg',
             '{"columns": {"hash": {"meta": {"dbt_state": {"sensitive": false}}}, "copy": {"meta": {"contains_pii": false}}}}'),
    compiled('after_hash', 'hashed', 'select hash from audit.hashed'), compiled('whole', 'stg', 'table audit.stg', '{"tags": ["pii"]}'),
    compiled('after_whole', 'whole', 'select id from audit.whole'), model('uncompiled', 'stg'), model('uncompiled_elsewhere', 'filtered')));
SELECT findings('unmarked_personal_data', manifest(:'marked', :'marked_stg'));
SELECT findings('unmarked_personal_data', manifest(source('app.people', '{"meta": {"contains_pii": true}}'), :'marked_stg'));
SELECT findings('unmarked_personal_data', manifest(:'people', :'stg'));

-- A source may name a seed's table.  Reading it is declared, and the marks of either count.
SELECT rule, findings(rule, manifest(:'marked', :'stg', node('seed.shop.people', more => '{"schema": "audit"}')))
FROM unnest('{undeclared_relations,unmarked_personal_data}'::text[]) AS rule;

-- An edit upstream is new for the unchanged models below it, even if the baseline was not compiled.
SELECT compiled('below', 'stg', 'table audit.stg') AS below, compiled('stg', 'app.people', 'select id from audit.people') AS narrow \gset
SELECT findings('unmarked_personal_data', manifest(:'marked', :'marked_stg', :'below', model('uncompiled', 'stg')),
                baseline => manifest(:'marked', :'narrow', :'below'::jsonb - 'compiled_code', model('uncompiled', 'stg')));
SELECT findings('unmarked_personal_data', manifest(:'marked', :'stg', :'below'),
                baseline => manifest(:'marked', :'stg'::jsonb - 'compiled_code', :'below'::jsonb - 'compiled_code'));

SET client_min_messages = warning;
DROP SCHEMA audit, audit_ci CASCADE;
