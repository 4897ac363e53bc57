\echo Use "ALTER EXTENSION dbt_state UPDATE TO '0.3.0'" to load this file. \quit

CREATE OR REPLACE FUNCTION @extschema@.dbt_state_save(environment pg_catalog.text, artifact pg_catalog.jsonb)
RETURNS pg_catalog.int8
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_column
DECLARE
    new record;
    new_digest uuid;
    other_project text;
    marks text[];
BEGIN
    IF coalesce(btrim(dbt_state_save.environment), '') = '' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'environment must not be NULL or empty';
    END IF;
    new := @extschema@.dbt_state_inspect(dbt_state_save.artifact);

    -- The marks that dbt_state_artifact adds are no part of the manifest.
    IF new.kind = 'manifest' AND jsonb_typeof(new.document #> '{metadata,env}') = 'object' THEN
        marks := ARRAY(SELECT key FROM jsonb_object_keys(new.document #> '{metadata,env}') AS key
                       WHERE starts_with(key, 'dbt_state.unsettled.'));
    END IF;
    IF marks <> '{}' THEN
        new.document := jsonb_set(new.document, '{metadata,env}', (new.document #> '{metadata,env}') - marks);
    END IF;
    new_digest := @extschema@.dbt_state_row_hash(ROW(new.document));

    -- Jobs that save to one environment take turns, so that each sees the other's project.
    PERFORM pg_advisory_xact_lock(hashtext('dbt_state_artifacts'), hashtext(dbt_state_save.environment));
    SELECT project INTO other_project FROM @extschema@.dbt_state_artifacts
    WHERE environment = dbt_state_save.environment AND project <> new.project LIMIT 1;
    IF FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('environment "%s" holds project "%s", but the artifact is from project "%s"',
                             dbt_state_save.environment, other_project, new.project),
            HINT = 'Give each project environments of its own.';
    END IF;

    INSERT INTO @extschema@.dbt_state_artifacts
        (environment, kind, project, dbt_version, invocation_id, generated_at, artifact, digest)
    SELECT dbt_state_save.environment, new.kind, new.project, new.dbt_version, new.invocation_id,
           new.generated_at, new.document, new_digest
    WHERE NOT EXISTS (SELECT FROM @extschema@.dbt_state_artifacts
                      WHERE environment = dbt_state_save.environment AND digest = new_digest)
    ON CONFLICT (environment, digest) DO NOTHING;
    IF new.kind = 'manifest' THEN
        PERFORM @extschema@.dbt_state_set_pending(dbt_state_save.environment, '{}');
    END IF;
    RETURN (SELECT id FROM @extschema@.dbt_state_artifacts
            WHERE environment = dbt_state_save.environment AND digest = new_digest);
END $$;

COMMENT ON FUNCTION @extschema@.dbt_state_save(pg_catalog.text, pg_catalog.jsonb) IS
    'Stores an artifact once, and returns its id';

-- A deploy may only add to the store, so each call adds a row that replaces the one before.
CREATE FUNCTION @extschema@.dbt_state_set_pending(environment pg_catalog.text, pending pg_catalog.jsonb)
RETURNS pg_catalog.void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    previous record;
    recorded_at timestamptz;
BEGIN
    IF coalesce(btrim(environment), '') = '' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'environment must not be NULL or empty';
    ELSIF jsonb_typeof(pending) IS DISTINCT FROM 'object' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'pending must be an object';
    ELSIF EXISTS (SELECT FROM jsonb_each(pending) WHERE (key, jsonb_typeof(value)) NOT IN
                      (('nodes', 'object'), ('refreshed', 'object'), ('schemas', 'array'), ('owed', 'array'))) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'pending may only have the objects "nodes" and "refreshed", and the arrays "schemas" and "owed"';
    END IF;

    PERFORM pg_advisory_xact_lock(hashtext('dbt_state_artifacts'), hashtext(environment));
    SELECT saved.artifact, saved.generated_at INTO previous FROM @extschema@.dbt_state_artifacts AS saved
    WHERE saved.environment = dbt_state_set_pending.environment AND saved.kind = 'pending'
    ORDER BY saved.generated_at DESC, saved.id DESC LIMIT 1;
    IF pending = coalesce(previous.artifact - 'recorded_at', '{}') THEN
        RETURN;
    END IF;

    -- It must be the newest even if the clock was put back, and its digest must be new.
    recorded_at := greatest(clock_timestamp(), previous.generated_at + interval '1 microsecond');
    pending := pending || jsonb_build_object('recorded_at', recorded_at);
    INSERT INTO @extschema@.dbt_state_artifacts (environment, kind, dbt_version, generated_at, artifact, digest)
    VALUES (dbt_state_set_pending.environment, 'pending', '', recorded_at, pending,
            @extschema@.dbt_state_row_hash(ROW(pending)));
END $$;

COMMENT ON FUNCTION @extschema@.dbt_state_set_pending(pg_catalog.text, pg_catalog.jsonb) IS
    'Records where a deploy may have left an environment unlike its baseline';

CREATE OR REPLACE FUNCTION @extschema@.dbt_state_artifact(
    environment pg_catalog.text,
    kind pg_catalog.text DEFAULT 'manifest',
    as_of pg_catalog.timestamptz DEFAULT NULL,
    missing_ok pg_catalog.bool DEFAULT false)
RETURNS pg_catalog.jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    newest jsonb;
    marks jsonb;
BEGIN
    IF coalesce(btrim(environment), '') = '' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'environment must not be NULL or empty';
    ELSIF missing_ok IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'missing_ok must not be NULL';
    ELSIF kind IS NULL OR kind NOT IN ('manifest', 'run_results', 'sources', 'catalog', 'pending') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('invalid value for kind: %s', coalesce('"' || kind || '"', 'NULL')),
            HINT = 'Use one of: manifest, run_results, sources, catalog, pending.';
    END IF;

    SELECT saved.artifact INTO newest FROM @extschema@.dbt_state_artifacts AS saved
    WHERE saved.environment = dbt_state_artifact.environment AND saved.kind = dbt_state_artifact.kind
          AND saved.generated_at <= coalesce(as_of, 'infinity')
    ORDER BY saved.generated_at DESC, saved.id DESC LIMIT 1;
    IF NOT FOUND AND NOT missing_ok THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('environment "%s" has no saved %s', environment, kind) || coalesce(' as of ' || as_of, ''),
            HINT = 'Save one with dbt_state_save, or pass missing_ok => true.';
    END IF;

    -- Whoever compares with the baseline must learn where the environment may not hold it.
    IF kind = 'manifest' AND as_of IS NULL THEN
        SELECT jsonb_object_agg('dbt_state.unsettled.' || unique_id, 'true'::text) INTO marks
        FROM jsonb_object_keys(@extschema@.dbt_state_artifact(environment, 'pending', NULL, true) -> 'nodes') AS unique_id;
    END IF;
    IF marks IS NOT NULL THEN
        RETURN jsonb_set(newest, '{metadata,env}', coalesce(nullif(newest #> '{metadata,env}', 'null'), '{}') || marks);
    END IF;
    RETURN newest;
END $$;

COMMENT ON FUNCTION @extschema@.dbt_state_artifact(
    pg_catalog.text, pg_catalog.text, pg_catalog.timestamptz, pg_catalog.bool) IS
    'The newest stored artifact of a kind';

CREATE FUNCTION @extschema@.dbt_state_conditions(manifest pg_catalog.jsonb)
RETURNS TABLE (
    unique_id pg_catalog.text,
    condition pg_catalog.text,
    detail pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_conditions(pg_catalog.jsonb) IS
    'What else than its code decides which SQL each node gives';

CREATE FUNCTION @extschema@.dbt_state_needs(
    prod pg_catalog.jsonb,
    pr pg_catalog.jsonb,
    nodes pg_catalog.text[],
    run_results pg_catalog.jsonb DEFAULT NULL,
    schema_map pg_catalog.jsonb DEFAULT NULL,
    rerun pg_catalog.bool DEFAULT false)
RETURNS TABLE (
    unique_id pg_catalog.text,
    need pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000 ROWS 100;

COMMENT ON FUNCTION @extschema@.dbt_state_needs(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text[], pg_catalog.jsonb, pg_catalog.jsonb,
    pg_catalog.bool) IS
    'Which of these nodes must still be built, after the builds so far';
