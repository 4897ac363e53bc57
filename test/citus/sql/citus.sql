-- Tables of Citus, held against local copies of themselves.
CREATE EXTENSION dbt_state;
SET dbt_state.progress_interval = 0;
SET citus.shard_count = 4;

CREATE TABLE prod AS
SELECT i AS id, i % 50 AS shop, date '2026-01-01' + i % 30 AS day, i / 10.0 AS amount, sqrt(i) AS root, md5(i::text) AS note
FROM generate_series(1, 6000) AS i;
CREATE TABLE ci AS SELECT * FROM prod WHERE id <> 59 AND day > '2026-01-05';
INSERT INTO ci SELECT * FROM prod WHERE day <= '2026-01-05' AND id > 100;
UPDATE ci SET amount = amount + 0.01 WHERE id % 1000 = 29;
INSERT INTO ci VALUES (0, 0, NULL, 0, 0, 'new'), (89, 7, '2026-01-30', 0, 0, 'again');
INSERT INTO prod VALUES (200, 3, '2026-01-21', 0, 0, 'twice on both sides');
INSERT INTO ci VALUES (200, 3, '2026-01-21', 0, 0, 'twice on both sides');
DELETE FROM ci WHERE day = '2026-01-01';

CREATE PROCEDURE copy_both(layout text, arrange text, options text DEFAULT '') LANGUAGE plpgsql AS $$
DECLARE
    side text;
BEGIN
    EXECUTE format('CREATE SCHEMA %I', layout);
    FOREACH side IN ARRAY '{prod,ci}'::text[] LOOP
        EXECUTE format('CREATE TABLE %I.%I (LIKE public.%2$I) %s', layout, side, options);
        IF options LIKE 'PARTITION%' THEN
            EXECUTE format('CREATE TABLE %I.%s_rest PARTITION OF %1$I.%2$s DEFAULT', layout, side);
        END IF;
        EXECUTE 'SELECT ' || arrange USING format('%I.%I', layout, side)::regclass;
        EXECUTE format('INSERT INTO %I.%I TABLE public.%2$I', layout, side);
    END LOOP;
END $$;
CALL copy_both('By Id', $$create_distributed_table($1, 'id')$$);
CALL copy_both('by_shop', $$create_distributed_table($1, 'shop')$$);
CALL copy_both('three_shards', $$create_distributed_table($1, 'id', shard_count => 3)$$);
CALL copy_both('reference', 'create_reference_table($1)');
CALL copy_both('in_metadata', 'citus_add_local_table_to_metadata($1)');
CALL copy_both('by_column', 'NULL', 'USING columnar');
CALL copy_both('sharded_columns', $$create_distributed_table($1, 'id')$$, 'USING columnar');
CALL copy_both('partitioned', $$create_distributed_table($1, 'id')$$, 'PARTITION BY RANGE (day)');
CREATE SCHEMA viewed;
CREATE VIEW viewed.prod AS TABLE "By Id".prod;
CREATE VIEW viewed.ci AS TABLE "By Id".ci;

SELECT status, identical, modified, added, removed, nonunique_keys FROM dbt_state_diff_summary('prod', 'ci', '{id}', 'day');

CREATE FUNCTION answers(prod regclass, ci regclass) RETURNS text[] LANGUAGE sql AS $$
    SELECT ARRAY[dbt_state_diff_summary(prod, ci, '{id}', 'day')::text,
                 dbt_state_diff_summary(prod, ci, '{id}', exclude_columns => '{note}', absolute_tolerance => 0.01)::text,
                 dbt_state_diff_summary(prod, ci)::text,
                 dbt_state_overlap(prod, ci, 'day')::text,
                 ARRAY(SELECT dbt_state_schema_diff(prod, ci))::text,
                 ARRAY(SELECT dbt_state_diff(prod, ci, '{id}', sample => 3))::text,
                 ARRAY(SELECT dbt_state_diff(prod, ci, '{id,shop}', 'day'))::text]
$$;
CREATE FUNCTION checksums(relation regclass, OUT whole uuid, OUT by_rows uuid) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT dbt_state_checksum(t) FROM %s AS t', relation) INTO whole;
    EXECUTE format('SELECT dbt_state_hash_sum(dbt_state_row_hash(t)) FROM %s AS t', relation) INTO by_rows;
END $$;

-- Each layout against itself, against a local table, and against another layout.
SET DateStyle = 'SQL, DMY';
SELECT answers('prod', 'ci') AS right_answers \gset
SELECT layout, answers(prod, ci) = :'right_answers' AS itself, answers(prod, 'ci') = :'right_answers' AS local,
       answers('three_shards.prod', ci) = :'right_answers' AS other, checksums(prod) = checksums('prod') AS checksums
FROM unnest('{"By Id",by_shop,reference,in_metadata,by_column,sharded_columns,partitioned,viewed}'::text[]) AS layout,
     to_regclass(format('%I.prod', layout)) AS prod, to_regclass(format('%I.ci', layout)) AS ci;
RESET DateStyle;

-- The routes that they take.
CREATE FUNCTION route(prod regclass, ci regclass) RETURNS bigint LANGUAGE sql SET client_min_messages = debug1 AS $$
    SELECT modified FROM dbt_state_diff_summary(prod, ci, '{id}')
$$;
SELECT route('"By Id".prod', '"By Id".ci');
SELECT route('reference.prod', 'reference.ci');
SELECT route('by_shop.prod', 'by_shop.ci');
SELECT route('"By Id".prod', 'three_shards.ci');
SELECT route('"By Id".prod', 'ci');

-- A transaction sees its own changes, which no other connection to a worker would.
BEGIN;
UPDATE "By Id".ci SET amount = 0 WHERE id = 500;
SELECT route('"By Id".prod', '"By Id".ci');
ROLLBACK;
BEGIN READ ONLY;
SELECT route('"By Id".prod', '"By Id".ci');
ROLLBACK;

-- Privileges and row security hold on the workers.
CREATE ROLE reader LOGIN;
GRANT USAGE ON SCHEMA "By Id" TO reader;
SET ROLE reader;
SELECT route('"By Id".prod', '"By Id".ci');
RESET ROLE;
GRANT SELECT ON "By Id".prod, "By Id".ci TO reader;
SET ROLE reader;
SELECT route('"By Id".prod', '"By Id".ci');
RESET ROLE;
ALTER TABLE "By Id".prod ENABLE ROW LEVEL SECURITY;
CREATE POLICY early ON "By Id".prod USING (id < 1000);
SET ROLE reader;
SELECT prod_rows FROM dbt_state_diff_summary('"By Id".prod', '"By Id".ci', '{id}');
RESET ROLE;

-- The functions that build on a comparison.
ALTER TABLE "By Id".prod DISABLE ROW LEVEL SECURITY;
SELECT ARRAY(SELECT dbt_state_profile_diff('"By Id".prod', '"By Id".ci', 'day', exclude_columns => '{root}')) =
       ARRAY(SELECT dbt_state_profile_diff('prod', 'ci', 'day', exclude_columns => '{root}')) AS same_profile;
\set example `cat examples/shop/prod/manifest.json`
SELECT (:'example'::jsonb -> 'metadata') - 'invocation_id' AS metadata \gset
CREATE FUNCTION built_as(metadata jsonb, schema text, name text) RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_build_object('metadata', metadata, 'nodes', jsonb_build_object('model.p.m', jsonb_build_object(
        'unique_id', 'model.p.m', 'resource_type', 'model', 'package_name', 'p', 'name', 'm', 'fqn', '["p", "m"]'::jsonb,
        'database', current_database(), 'schema', schema, 'alias', name, 'raw_code', name,
        'config', '{"enabled": true, "materialized": "table", "unique_key": "id"}'::jsonb)))
$$;
SELECT schema, review ->> 'verdict' AS verdict, model ->> 'status' AS status, model ->> 'modified' AS modified,
       jsonb_array_length(model -> 'samples') AS samples
FROM unnest('{public,three_shards,by_shop}'::text[]) AS schema,
     dbt_state_review(built_as(:'metadata', schema, 'prod'), built_as(:'metadata', schema, 'ci'), sample => 2) AS review,
     jsonb_extract_path(review, 'models', '0') AS model;
