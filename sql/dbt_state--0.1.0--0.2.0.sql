\echo Use "ALTER EXTENSION dbt_state UPDATE TO '0.2.0'" to load this file. \quit

-- The functions that are declared differently now have to be dropped and created again.  Until
-- then, this table holds what the database's administrators have made of them.
CREATE TABLE @extschema@.dbt_state_replaced AS
SELECT oid, proname, proowner, proacl, proconfig, prosecdef
FROM pg_catalog.pg_proc
WHERE oid OPERATOR(pg_catalog.=) ANY (ARRAY[
    '@extschema@.dbt_state_checksum(record)',
    '@extschema@.dbt_state_compare(jsonb, jsonb, text, text, jsonb, int8, jsonb, timestamptz, timestamptz)',
    '@extschema@.dbt_state_diff(
        regclass, regclass, text[], text, text[], text[], float8, timestamptz, timestamptz, int8)',
    '@extschema@.dbt_state_diff_summary(
        regclass, regclass, text[], text, text[], text[], float8, timestamptz, timestamptz, bool)',
    '@extschema@.dbt_state_drift(jsonb, jsonb)',
    '@extschema@.dbt_state_read_json(bytea, text)',
    '@extschema@.dbt_state_report(jsonb, jsonb, text, text, jsonb, int8, jsonb, timestamptz, timestamptz)'
]::pg_catalog.regprocedure[]::pg_catalog.oid[]);

DO $$
DECLARE
    dependents pg_catalog.text;
    replaced record;
BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;

    -- Users' views are neither dropped nor rebuilt: parsing them here would be as a superuser.
    SELECT string_agg(DISTINCT dependent, E'\n' ORDER BY dependent) INTO dependents
    FROM @extschema@.dbt_state_replaced AS old
    JOIN pg_depend ON refclassid = 'pg_proc'::regclass AND refobjid = old.oid
    LEFT JOIN pg_rewrite AS rule ON classid = 'pg_rewrite'::regclass AND objid = rule.oid AND rulename = '_RETURN',
    format('%s uses %s', coalesce(pg_describe_object('pg_class'::regclass, ev_class, 0),
                                  pg_describe_object(classid, objid, objsubid)), proname) AS dependent;
    IF dependents IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = 'cannot update dbt_state, because other objects depend on functions that it must replace',
            DETAIL = dependents,
            HINT = 'Nothing has changed. Drop these objects, update, and create them again, all in one transaction.';
    END IF;

    FOR replaced IN SELECT * FROM @extschema@.dbt_state_replaced ORDER BY proname LOOP
        IF replaced.prosecdef OR NOT replaced.proconfig <@ ARRAY['search_path=pg_catalog, pg_temp'] THEN
            RAISE WARNING USING
                MESSAGE = format('the update resets what ALTER FUNCTION has set for %s', replaced.proname),
                DETAIL = format('It had: %s.', concat_ws(', ', CASE WHEN replaced.prosecdef THEN 'SECURITY DEFINER' END,
                                                        array_to_string(replaced.proconfig, ', ')));
        END IF;
        EXECUTE format('DROP ROUTINE %s', replaced.oid::regprocedure);
    END LOOP;
END $$;

CREATE FUNCTION @extschema@.dbt_state_diff(
    prod pg_catalog.regclass,
    ci pg_catalog.regclass,
    key pg_catalog.text[] DEFAULT NULL,
    event_time pg_catalog.text DEFAULT NULL,
    columns pg_catalog.text[] DEFAULT NULL,
    exclude_columns pg_catalog.text[] DEFAULT NULL,
    tolerance pg_catalog.float8 DEFAULT '0',
    since pg_catalog.timestamptz DEFAULT NULL,
    until pg_catalog.timestamptz DEFAULT NULL,
    sample pg_catalog.int8 DEFAULT NULL,
    absolute_tolerance pg_catalog.float8 DEFAULT '0')
RETURNS TABLE (
    status pg_catalog.text,
    row_key pg_catalog.jsonb,
    changed_columns pg_catalog.text[],
    prod_row pg_catalog.jsonb,
    ci_row pg_catalog.jsonb)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_diff(
    pg_catalog.regclass, pg_catalog.regclass, pg_catalog.text[], pg_catalog.text, pg_catalog.text[],
    pg_catalog.text[], pg_catalog.float8, pg_catalog.timestamptz, pg_catalog.timestamptz,
    pg_catalog.int8, pg_catalog.float8) IS
    'The rows that were added, removed or modified between two relations';

CREATE FUNCTION @extschema@.dbt_state_diff_summary(
    prod pg_catalog.regclass,
    ci pg_catalog.regclass,
    key pg_catalog.text[] DEFAULT NULL,
    event_time pg_catalog.text DEFAULT NULL,
    columns pg_catalog.text[] DEFAULT NULL,
    exclude_columns pg_catalog.text[] DEFAULT NULL,
    tolerance pg_catalog.float8 DEFAULT '0',
    since pg_catalog.timestamptz DEFAULT NULL,
    until pg_catalog.timestamptz DEFAULT NULL,
    count_outside pg_catalog.bool DEFAULT true,
    absolute_tolerance pg_catalog.float8 DEFAULT '0',
    OUT status pg_catalog.text,
    OUT prod_rows pg_catalog.int8,
    OUT ci_rows pg_catalog.int8,
    OUT identical pg_catalog.int8,
    OUT modified pg_catalog.int8,
    OUT added pg_catalog.int8,
    OUT removed pg_catalog.int8,
    OUT nonunique_keys pg_catalog.int8,
    OUT changed_columns pg_catalog.jsonb,
    OUT columns_added pg_catalog.text[],
    OUT columns_removed pg_catalog.text[],
    OUT columns_retyped pg_catalog.text[],
    OUT window_start pg_catalog.timestamptz,
    OUT window_end pg_catalog.timestamptz,
    OUT prod_outside_window pg_catalog.int8,
    OUT ci_outside_window pg_catalog.int8)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_diff_summary(
    pg_catalog.regclass, pg_catalog.regclass, pg_catalog.text[], pg_catalog.text, pg_catalog.text[],
    pg_catalog.text[], pg_catalog.float8, pg_catalog.timestamptz, pg_catalog.timestamptz,
    pg_catalog.bool, pg_catalog.float8) IS
    'How many rows and which columns differ between two relations';

CREATE FUNCTION @extschema@.dbt_state_read_json(contents pg_catalog.bytea, file_name pg_catalog.text)
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_read_json(pg_catalog.bytea, pg_catalog.text) IS
    'The contents of a UTF-8 file as jsonb, with errors that do not quote it';

CREATE FUNCTION @extschema@.dbt_state_compare(
    prod pg_catalog.jsonb,
    pr pg_catalog.jsonb,
    selector pg_catalog.text DEFAULT 'state:impacted',
    exclude pg_catalog.text DEFAULT NULL,
    schema_map pg_catalog.jsonb DEFAULT NULL,
    sample pg_catalog.int8 DEFAULT '20',
    run_results pg_catalog.jsonb DEFAULT NULL,
    since pg_catalog.timestamptz DEFAULT NULL,
    until pg_catalog.timestamptz DEFAULT NULL)
RETURNS TABLE (
    unique_id pg_catalog.text,
    status pg_catalog.text,
    detail pg_catalog.text,
    key pg_catalog.text[],
    event_time pg_catalog.text,
    prod_rows pg_catalog.int8,
    ci_rows pg_catalog.int8,
    identical pg_catalog.int8,
    modified pg_catalog.int8,
    added pg_catalog.int8,
    removed pg_catalog.int8,
    nonunique_keys pg_catalog.int8,
    changed_columns pg_catalog.jsonb,
    columns_added pg_catalog.text[],
    columns_removed pg_catalog.text[],
    columns_retyped pg_catalog.text[],
    window_start pg_catalog.timestamptz,
    window_end pg_catalog.timestamptz,
    prod_outside_window pg_catalog.int8,
    ci_outside_window pg_catalog.int8,
    samples pg_catalog.jsonb,
    ignored_columns pg_catalog.text[])
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000 ROWS 100;

COMMENT ON FUNCTION @extschema@.dbt_state_compare(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text, pg_catalog.text, pg_catalog.jsonb,
    pg_catalog.int8, pg_catalog.jsonb, pg_catalog.timestamptz, pg_catalog.timestamptz) IS
    'What a pull request did to the columns and rows of each model that it selects';

CREATE FUNCTION @extschema@.dbt_state_report(
    prod pg_catalog.jsonb,
    pr pg_catalog.jsonb,
    selector pg_catalog.text DEFAULT 'state:impacted',
    exclude pg_catalog.text DEFAULT NULL,
    schema_map pg_catalog.jsonb DEFAULT NULL,
    sample pg_catalog.int8 DEFAULT '0',
    run_results pg_catalog.jsonb DEFAULT NULL,
    since pg_catalog.timestamptz DEFAULT NULL,
    until pg_catalog.timestamptz DEFAULT NULL,
    accept pg_catalog.text DEFAULT NULL,
    rerun pg_catalog.bool DEFAULT false)
RETURNS pg_catalog.text
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_report(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text, pg_catalog.text, pg_catalog.jsonb,
    pg_catalog.int8, pg_catalog.jsonb, pg_catalog.timestamptz, pg_catalog.timestamptz,
    pg_catalog.text, pg_catalog.bool) IS
    'The review of a pull request, as Markdown';

CREATE FUNCTION @extschema@.dbt_state_drift(
    manifest pg_catalog.jsonb,
    schema_map pg_catalog.jsonb DEFAULT NULL)
RETURNS TABLE (
    kind pg_catalog.text,
    unique_id pg_catalog.text,
    relation_name pg_catalog.text,
    column_name pg_catalog.text,
    detail pg_catalog.text,
    severity pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_drift(pg_catalog.jsonb, pg_catalog.jsonb) IS
    'Where the database differs from a manifest';

-- These are changed in place.
ALTER FUNCTION @extschema@.dbt_state_defer(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text, pg_catalog.text, pg_catalog.bool,
    pg_catalog.jsonb)
    PARALLEL UNSAFE;

ALTER FUNCTION @extschema@.dbt_state_select(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text, pg_catalog.text, pg_catalog.text[],
    pg_catalog.text, pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text)
    PARALLEL UNSAFE;

ALTER FUNCTION @extschema@.dbt_state_check_tags(
    pg_catalog.jsonb, pg_catalog.text[], pg_catalog.text)
    PARALLEL UNSAFE;

-- These are new, or are made of new parts.

CREATE FUNCTION @extschema@.dbt_state_audit(
    manifest pg_catalog.jsonb,
    baseline pg_catalog.jsonb DEFAULT NULL,
    config pg_catalog.jsonb DEFAULT NULL,
    selector pg_catalog.text DEFAULT NULL)
RETURNS TABLE (
    rule pg_catalog.text,
    severity pg_catalog.text,
    unique_id pg_catalog.text,
    related pg_catalog.text[],
    detail pg_catalog.text,
    path pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_audit(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text) IS
    'Where a project breaks the audit rules, or only where it newly does';

CREATE FUNCTION @extschema@.dbt_state_rules()
RETURNS TABLE (
    rule pg_catalog.text,
    topic pg_catalog.text,
    severity pg_catalog.text,
    settings pg_catalog.jsonb,
    description pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE ROWS 50;

COMMENT ON FUNCTION @extschema@.dbt_state_rules() IS
    'The rules of dbt_state_audit, with their defaults';

CREATE FUNCTION @extschema@.dbt_state_bucket_sums(
    relations pg_catalog.regclass[], rows pg_catalog.jsonb, split_bits pg_catalog.int4)
RETURNS pg_catalog.text
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_bucket_sums(
    pg_catalog.regclass[], pg_catalog.jsonb, pg_catalog.int4) IS
    'For another server: the sums of the hashes of rows, by bucket';

CREATE FUNCTION @extschema@.dbt_state_bucket_rows(
    relations pg_catalog.regclass[], rows pg_catalog.jsonb, columns pg_catalog.text[])
RETURNS SETOF pg_catalog.text[]
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_bucket_rows(
    pg_catalog.regclass[], pg_catalog.jsonb, pg_catalog.text[]) IS
    'For another server: the rows in some buckets';

CREATE FUNCTION @extschema@.dbt_state_in_buckets(key pg_catalog.record, rows pg_catalog.jsonb)
RETURNS pg_catalog.bool
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10;

COMMENT ON FUNCTION @extschema@.dbt_state_in_buckets(pg_catalog.record, pg_catalog.jsonb) IS
    'For another server: whether a key is in some buckets';

CREATE FUNCTION @extschema@.dbt_state_repeated_keys(
    relations pg_catalog.regclass[], rows pg_catalog.jsonb)
RETURNS pg_catalog.int8
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_repeated_keys(pg_catalog.regclass[], pg_catalog.jsonb) IS
    'For another server: how many keys repeat within a relation';

CREATE FUNCTION @extschema@.dbt_state_diff_shards(
    prod pg_catalog.regclass[], ci pg_catalog.regclass[], request pg_catalog.jsonb)
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_diff_shards(
    pg_catalog.regclass[], pg_catalog.regclass[], pg_catalog.jsonb) IS
    'For another server: the comparison of pairs of shards';

-- Only the old dbt_state_checksum used it.
DROP FUNCTION @extschema@.dbt_state_checksum_step(pg_catalog.uuid, pg_catalog.record);

CREATE FUNCTION @extschema@.dbt_state_checksum_add_row(pg_catalog.internal, pg_catalog.record)
RETURNS pg_catalog.internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10;

CREATE FUNCTION @extschema@.dbt_state_checksum_combine(pg_catalog.internal, pg_catalog.internal)
RETURNS pg_catalog.internal
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION @extschema@.dbt_state_checksum_serialize(pg_catalog.internal)
RETURNS pg_catalog.bytea
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION @extschema@.dbt_state_checksum_deserialize(pg_catalog.bytea, pg_catalog.internal)
RETURNS pg_catalog.internal
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION @extschema@.dbt_state_checksum_final(pg_catalog.internal) RETURNS pg_catalog.uuid
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;

COMMENT ON FUNCTION @extschema@.dbt_state_checksum_add_row(pg_catalog.internal, pg_catalog.record) IS
    'Part of dbt_state_checksum';

COMMENT ON FUNCTION @extschema@.dbt_state_checksum_combine(pg_catalog.internal, pg_catalog.internal) IS
    'Part of dbt_state_checksum';

COMMENT ON FUNCTION @extschema@.dbt_state_checksum_serialize(pg_catalog.internal) IS
    'Part of dbt_state_checksum';

COMMENT ON FUNCTION @extschema@.dbt_state_checksum_deserialize(pg_catalog.bytea, pg_catalog.internal) IS
    'Part of dbt_state_checksum';

COMMENT ON FUNCTION @extschema@.dbt_state_checksum_final(pg_catalog.internal) IS
    'Part of dbt_state_checksum';

CREATE AGGREGATE @extschema@.dbt_state_checksum(pg_catalog.record) (
    SFUNC = @extschema@.dbt_state_checksum_add_row,
    COMBINEFUNC = @extschema@.dbt_state_checksum_combine,
    SERIALFUNC = @extschema@.dbt_state_checksum_serialize,
    DESERIALFUNC = @extschema@.dbt_state_checksum_deserialize,
    FINALFUNC = @extschema@.dbt_state_checksum_final,
    STYPE = pg_catalog.internal,
    SSPACE = 16,
    PARALLEL = SAFE);

COMMENT ON AGGREGATE @extschema@.dbt_state_checksum(pg_catalog.record) IS
    'The sum of the hashes of all rows, whatever their order';

CREATE FUNCTION @extschema@.dbt_state_lineage(
    manifest pg_catalog.jsonb,
    selector pg_catalog.text DEFAULT NULL,
    schema_map pg_catalog.jsonb DEFAULT NULL)
RETURNS TABLE (
    unique_id pg_catalog.text,
    column_name pg_catalog.text,
    data_type pg_catalog.text,
    kind pg_catalog.text,
    parent_id pg_catalog.text,
    parent_column pg_catalog.text,
    detail pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_lineage(pg_catalog.jsonb, pg_catalog.text, pg_catalog.jsonb) IS
    'The parent columns that each column of a node comes from';

CREATE FUNCTION @extschema@.dbt_state_impact(
    prod pg_catalog.jsonb,
    pr pg_catalog.jsonb,
    schema_map pg_catalog.jsonb DEFAULT NULL)
RETURNS TABLE (
    unique_id pg_catalog.text,
    column_name pg_catalog.text,
    effect pg_catalog.text,
    origin_id pg_catalog.text,
    origin_column pg_catalog.text,
    detail pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL UNSAFE COST 10000 ROWS 100;

COMMENT ON FUNCTION @extschema@.dbt_state_impact(pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.jsonb) IS
    'What a pull request can do to the columns and rows of each node';

CREATE FUNCTION @extschema@.dbt_state_preview(
    prod pg_catalog.jsonb,
    pr pg_catalog.jsonb,
    selector pg_catalog.text DEFAULT 'state:affected',
    exclude pg_catalog.text DEFAULT NULL,
    schema_map pg_catalog.jsonb DEFAULT NULL,
    sample pg_catalog.int8 DEFAULT '20',
    since pg_catalog.timestamptz DEFAULT NULL,
    until pg_catalog.timestamptz DEFAULT NULL)
RETURNS TABLE (
    unique_id pg_catalog.text,
    status pg_catalog.text,
    detail pg_catalog.text,
    key pg_catalog.text[],
    event_time pg_catalog.text,
    prod_rows pg_catalog.int8,
    ci_rows pg_catalog.int8,
    identical pg_catalog.int8,
    modified pg_catalog.int8,
    added pg_catalog.int8,
    removed pg_catalog.int8,
    nonunique_keys pg_catalog.int8,
    changed_columns pg_catalog.jsonb,
    columns_added pg_catalog.text[],
    columns_removed pg_catalog.text[],
    columns_retyped pg_catalog.text[],
    window_start pg_catalog.timestamptz,
    window_end pg_catalog.timestamptz,
    prod_outside_window pg_catalog.int8,
    ci_outside_window pg_catalog.int8,
    samples pg_catalog.jsonb,
    ignored_columns pg_catalog.text[])
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000 ROWS 100;

COMMENT ON FUNCTION @extschema@.dbt_state_preview(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text, pg_catalog.text, pg_catalog.jsonb,
    pg_catalog.int8, pg_catalog.timestamptz, pg_catalog.timestamptz) IS
    'What a pull request would do to each model, found by running both versions of its SQL';

CREATE FUNCTION @extschema@.dbt_state_review_preview(
    prod pg_catalog.jsonb,
    pr pg_catalog.jsonb,
    selector pg_catalog.text DEFAULT 'state:affected',
    exclude pg_catalog.text DEFAULT NULL,
    schema_map pg_catalog.jsonb DEFAULT NULL,
    sample pg_catalog.int8 DEFAULT '0',
    since pg_catalog.timestamptz DEFAULT NULL,
    until pg_catalog.timestamptz DEFAULT NULL,
    accept pg_catalog.text DEFAULT NULL)
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_review_preview(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text, pg_catalog.text, pg_catalog.jsonb,
    pg_catalog.int8, pg_catalog.timestamptz, pg_catalog.timestamptz, pg_catalog.text) IS
    'The review of a pull request by a preview, with no build';

CREATE FUNCTION @extschema@.dbt_state_profile_diff(
    prod pg_catalog.regclass,
    ci pg_catalog.regclass,
    event_time pg_catalog.text DEFAULT NULL,
    columns pg_catalog.text[] DEFAULT NULL,
    exclude_columns pg_catalog.text[] DEFAULT NULL,
    since pg_catalog.timestamptz DEFAULT NULL,
    until pg_catalog.timestamptz DEFAULT NULL)
RETURNS TABLE (
    column_name pg_catalog.text,
    measure pg_catalog.text,
    prod_value pg_catalog.jsonb,
    ci_value pg_catalog.jsonb)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000 ROWS 100;

COMMENT ON FUNCTION @extschema@.dbt_state_profile_diff(
    pg_catalog.regclass, pg_catalog.regclass, pg_catalog.text, pg_catalog.text[], pg_catalog.text[],
    pg_catalog.timestamptz, pg_catalog.timestamptz) IS
    'The NULLs, distinct values, range and totals of each column of two relations';

CREATE FUNCTION @extschema@.dbt_state_review(
    prod pg_catalog.jsonb,
    pr pg_catalog.jsonb,
    selector pg_catalog.text DEFAULT 'state:impacted',
    exclude pg_catalog.text DEFAULT NULL,
    schema_map pg_catalog.jsonb DEFAULT NULL,
    sample pg_catalog.int8 DEFAULT '0',
    run_results pg_catalog.jsonb DEFAULT NULL,
    since pg_catalog.timestamptz DEFAULT NULL,
    until pg_catalog.timestamptz DEFAULT NULL,
    accept pg_catalog.text DEFAULT NULL,
    rerun pg_catalog.bool DEFAULT false)
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_review(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text, pg_catalog.text, pg_catalog.jsonb,
    pg_catalog.int8, pg_catalog.jsonb, pg_catalog.timestamptz, pg_catalog.timestamptz,
    pg_catalog.text, pg_catalog.bool) IS
    'The review of a pull request, with its verdict';

CREATE FUNCTION @extschema@.dbt_state_render(review pg_catalog.jsonb)
RETURNS pg_catalog.text
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 1000;

COMMENT ON FUNCTION @extschema@.dbt_state_render(pg_catalog.jsonb) IS
    'A result of dbt_state_review, as Markdown';

CREATE FUNCTION @extschema@.dbt_state_amend_review(
    review pg_catalog.jsonb,
    findings pg_catalog.jsonb DEFAULT NULL,
    run_results pg_catalog.jsonb DEFAULT NULL,
    sample pg_catalog.int8 DEFAULT '0')
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 1000;

COMMENT ON FUNCTION @extschema@.dbt_state_amend_review(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.int8) IS
    'A review with what a job found outside it, and the verdict that follows';

CREATE FUNCTION @extschema@.dbt_state_stamp(
    run_results pg_catalog.jsonb,
    manifest pg_catalog.jsonb,
    dropped pg_catalog.text[] DEFAULT NULL)
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_stamp(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text[]) IS
    'A run_results, marked as a build of the code in a manifest';

-- pg_dump leaves out the grants above, and a restore makes them to whoever restores.  This table
-- carries the installer's name through a dump instead.  It is always empty: its filter supplies the
-- row, and its trigger turns the row into grants, before the restore comes to those that the
-- installer made in turn.
CREATE TABLE @extschema@.dbt_state_installer (role_name pg_catalog.name);

COMMENT ON TABLE @extschema@.dbt_state_installer IS 'Keeps the installer''s access to the store through a dump';

GRANT SELECT, INSERT ON @extschema@.dbt_state_installer TO PUBLIC;

SELECT pg_catalog.pg_extension_config_dump('@extschema@.dbt_state_installer', $$WHERE false
    UNION ALL SELECT pg_catalog.pg_get_userbyid(extowner) FROM pg_catalog.pg_extension
    WHERE extname = 'dbt_state' AND pg_catalog.has_table_privilege(extowner, extconfig[1], 'SELECT')$$);

CREATE FUNCTION @extschema@.dbt_state_restore_installer() RETURNS pg_catalog.trigger
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Whoever restores without the owner's rights has just become the installer.
    IF pg_has_role((SELECT relowner FROM pg_class WHERE oid = TG_RELID), 'USAGE')
       AND EXISTS (SELECT FROM pg_roles WHERE rolname = NEW.role_name) THEN
        EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON %I.dbt_state_artifacts TO %I WITH GRANT OPTION',
                       TG_TABLE_SCHEMA, NEW.role_name);
        EXECUTE format('GRANT SELECT, UPDATE ON SEQUENCE %I.dbt_state_artifacts_id_seq TO %I WITH GRANT OPTION',
                       TG_TABLE_SCHEMA, NEW.role_name);
    END IF;
    RETURN NULL;
END $$;

COMMENT ON FUNCTION @extschema@.dbt_state_restore_installer() IS
    'Gives a restored store back to the role that installed it';

CREATE TRIGGER restore_installer BEFORE INSERT ON @extschema@.dbt_state_installer
    FOR EACH ROW EXECUTE FUNCTION @extschema@.dbt_state_restore_installer();

ALTER TABLE @extschema@.dbt_state_installer ENABLE ALWAYS TRIGGER restore_installer;

CREATE FUNCTION @extschema@.dbt_state_run_history(
    environment pg_catalog.text,
    since pg_catalog.timestamptz DEFAULT NULL,
    until pg_catalog.timestamptz DEFAULT NULL)
RETURNS TABLE (
    unique_id pg_catalog.text,
    status pg_catalog.text,
    execution_time pg_catalog.float8,
    started_at pg_catalog.timestamptz,
    completed_at pg_catalog.timestamptz,
    rows_affected pg_catalog.int8,
    failures pg_catalog.int8,
    message pg_catalog.text,
    relation_name pg_catalog.text,
    invocation_id pg_catalog.text,
    generated_at pg_catalog.timestamptz,
    command pg_catalog.text,
    full_refresh pg_catalog.bool,
    empty pg_catalog.bool,
    recency pg_catalog.int8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_column
BEGIN
    IF coalesce(btrim(dbt_state_run_history.environment), '') = '' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'environment must not be NULL or empty';
    ELSIF since > until THEN
        RAISE invalid_parameter_value USING MESSAGE = 'since must not be after until';
    ELSIF NOT EXISTS (SELECT FROM @extschema@.dbt_state_artifacts
                      WHERE environment = dbt_state_run_history.environment AND kind = 'run_results') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('environment "%s" has no saved run_results', dbt_state_run_history.environment),
            HINT = 'Save each run''s run_results.json with dbt_state_save.';
    END IF;

    -- A run that was saved again, perhaps with a stamp, counts once.  Commands such as compile
    -- write "success" too, but run nothing.
    RETURN QUERY
    SELECT result.*, args ->> 'which', coalesce(args -> 'full_refresh' = 'true', false),
           coalesce(args -> 'empty' = 'true', false),
           row_number() OVER (PARTITION BY result.unique_id COLLATE "C" ORDER BY run.generated_at DESC, run.id DESC)
    FROM (SELECT DISTINCT ON (coalesce(invocation_id, id::text), generated_at) id, generated_at, artifact
          FROM @extschema@.dbt_state_artifacts
          WHERE environment = dbt_state_run_history.environment AND kind = 'run_results'
                AND generated_at BETWEEN coalesce(since, '-infinity') AND coalesce(until, 'infinity')
          ORDER BY coalesce(invocation_id, id::text), generated_at, id DESC) AS run,
         jsonb_extract_path(run.artifact, 'args') AS args,
         @extschema@.dbt_state_run_results(run.artifact) AS result
    WHERE coalesce(args ->> 'which', 'build') IN ('build', 'run', 'test', 'seed', 'snapshot', 'retry')
    ORDER BY result.unique_id COLLATE "C", run.generated_at DESC, run.id DESC;
END $$;

COMMENT ON FUNCTION @extschema@.dbt_state_run_history(
    pg_catalog.text, pg_catalog.timestamptz, pg_catalog.timestamptz) IS
    'The results of all the stored runs of an environment';

-- Each function that was replaced gets its owner and its grants back.
DO $$
DECLARE
    replaced record;
    item record;
BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;
    FOR replaced IN
        SELECT new.oid::regprocedure AS successor, old.proowner, coalesce(old.proacl, acldefault('f', old.proowner)) AS acl
        FROM @extschema@.dbt_state_replaced AS old
        JOIN pg_proc AS new ON new.proname = old.proname AND pg_get_userbyid(new.proowner) = current_user
        JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = new.oid AND deptype = 'e'
        JOIN pg_extension AS extension ON extension.oid = refobjid AND extname = 'dbt_state'
    LOOP
        EXECUTE format('ALTER ROUTINE %s OWNER TO %s', replaced.successor, replaced.proowner::regrole);
        CONTINUE WHEN replaced.acl = (SELECT coalesce(proacl, acldefault('f', proowner)) FROM pg_proc WHERE oid = replaced.successor);

        FOR item IN
            SELECT grantee FROM pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner))) WHERE oid = replaced.successor
        LOOP
            EXECUTE format('REVOKE ALL ON ROUTINE %s FROM %s', replaced.successor,
                           CASE item.grantee WHEN 0 THEN 'PUBLIC' ELSE item.grantee::regrole::text END);
        END LOOP;
        FOR item IN SELECT grantee, is_grantable FROM aclexplode(replaced.acl) LOOP
            EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO %s %s', replaced.successor,
                           CASE item.grantee WHEN 0 THEN 'PUBLIC' ELSE item.grantee::regrole::text END,
                           CASE WHEN item.is_grantable THEN 'WITH GRANT OPTION' END);
        END LOOP;

        -- Postgres takes a grant in this script for the extension's own, which pg_dump would leave out.
        DELETE FROM pg_init_privs WHERE classoid = 'pg_proc'::regclass AND objoid = replaced.successor;
        DELETE FROM pg_shdepend
        WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
              AND classid = 'pg_proc'::regclass AND objid = replaced.successor AND deptype = 'i';
    END LOOP;
END $$;

DROP TABLE @extschema@.dbt_state_replaced;
