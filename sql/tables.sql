
CREATE FUNCTION @extschema@.dbt_state_nodes(manifest pg_catalog.jsonb)
RETURNS TABLE (
    unique_id pg_catalog.text,
    resource_type pg_catalog.text,
    name pg_catalog.text,
    package_name pg_catalog.text,
    tags pg_catalog.text[],
    fqn pg_catalog.text[],
    original_path pg_catalog.text,
    description pg_catalog.text,
    meta pg_catalog.jsonb,
    owner pg_catalog.text,
    group_name pg_catalog.text,
    materialization pg_catalog.text,
    relation_name pg_catalog.text,
    config pg_catalog.jsonb)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_nodes(pg_catalog.jsonb) IS
    'The enabled nodes of a manifest';

CREATE FUNCTION @extschema@.dbt_state_models(manifest pg_catalog.jsonb)
RETURNS TABLE (
    unique_id pg_catalog.text,
    alias pg_catalog.text,
    checksum pg_catalog.text,
    materialization pg_catalog.text,
    tags pg_catalog.text[],
    meta pg_catalog.jsonb,
    owner pg_catalog.text,
    database_name pg_catalog.text,
    schema_name pg_catalog.text,
    depends_on_macros pg_catalog.text[],
    depends_on_nodes pg_catalog.text[],
    description pg_catalog.text,
    name pg_catalog.text,
    package_name pg_catalog.text,
    original_path pg_catalog.text,
    path pg_catalog.text,
    patch_path pg_catalog.text,
    generated_at pg_catalog.timestamptz,
    metadata_hash pg_catalog.text,
    unique_key pg_catalog.text[],
    incremental_strategy pg_catalog.text,
    group_name pg_catalog.text,
    access pg_catalog.text,
    contract_enforced pg_catalog.bool,
    version pg_catalog.text,
    event_time pg_catalog.text,
    relation_name pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_models(pg_catalog.jsonb) IS
    'The enabled models of a manifest';

CREATE FUNCTION @extschema@.dbt_state_columns(manifest pg_catalog.jsonb)
RETURNS TABLE (
    unique_id pg_catalog.text,
    resource_type pg_catalog.text,
    column_name pg_catalog.text,
    data_type pg_catalog.text,
    description pg_catalog.text,
    tags pg_catalog.text[],
    meta pg_catalog.jsonb,
    constraints pg_catalog.text[])
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_columns(pg_catalog.jsonb) IS
    'The columns that a manifest documents';

CREATE FUNCTION @extschema@.dbt_state_tests(manifest pg_catalog.jsonb)
RETURNS TABLE (
    unique_id pg_catalog.text,
    name pg_catalog.text,
    package_name pg_catalog.text,
    test_type pg_catalog.text,
    test_name pg_catalog.text,
    test_namespace pg_catalog.text,
    attached_node pg_catalog.text,
    column_name pg_catalog.text,
    severity pg_catalog.text,
    arguments pg_catalog.jsonb,
    tags pg_catalog.text[],
    depends_on_nodes pg_catalog.text[])
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_tests(pg_catalog.jsonb) IS
    'The enabled tests of a manifest';

CREATE FUNCTION @extschema@.dbt_state_edges(manifest pg_catalog.jsonb)
RETURNS TABLE (parent_id pg_catalog.text, child_id pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_edges(pg_catalog.jsonb) IS
    'The dependencies between the nodes of a manifest';

CREATE FUNCTION @extschema@.dbt_state_run_results(run_results pg_catalog.jsonb)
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
    generated_at pg_catalog.timestamptz)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_run_results(pg_catalog.jsonb) IS
    'The results in a run_results.json';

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

CREATE FUNCTION @extschema@.dbt_state_source_freshness(sources pg_catalog.jsonb)
RETURNS TABLE (
    unique_id pg_catalog.text,
    status pg_catalog.text,
    max_loaded_at pg_catalog.timestamptz,
    snapshotted_at pg_catalog.timestamptz,
    age pg_catalog.interval,
    warn_after pg_catalog.interval,
    error_after pg_catalog.interval,
    error pg_catalog.text,
    invocation_id pg_catalog.text,
    generated_at pg_catalog.timestamptz)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_source_freshness(pg_catalog.jsonb) IS
    'The results in a sources.json';

-- PARALLEL UNSAFE: a selector may analyze SQL in subtransactions.
CREATE FUNCTION @extschema@.dbt_state_check_tags(
    manifest pg_catalog.jsonb,
    allowed pg_catalog.text[],
    selector pg_catalog.text DEFAULT NULL)
RETURNS TABLE (tag pg_catalog.text, unique_ids pg_catalog.text[], suggestion pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL UNSAFE COST 10000 ROWS 10;

COMMENT ON FUNCTION @extschema@.dbt_state_check_tags(
    pg_catalog.jsonb, pg_catalog.text[], pg_catalog.text) IS
    'The tags of a manifest that are not allowed';

-- PARALLEL UNSAFE: it parses each declared type in a subtransaction.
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
