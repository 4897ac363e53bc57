
-- The store.  The digest is the row hash of the artifact, by which one that is saved twice is kept once.
CREATE TABLE @extschema@.dbt_state_artifacts (
    id pg_catalog.int8 GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    environment pg_catalog.text NOT NULL,
    kind pg_catalog.text NOT NULL,
    project pg_catalog.text,
    dbt_version pg_catalog.text NOT NULL,
    invocation_id pg_catalog.text,
    generated_at pg_catalog.timestamptz NOT NULL,
    saved_at pg_catalog.timestamptz NOT NULL DEFAULT pg_catalog.now(),
    artifact pg_catalog.jsonb NOT NULL,
    digest pg_catalog.uuid NOT NULL,
    UNIQUE (environment, digest));

CREATE INDEX dbt_state_artifacts_newest
    ON @extschema@.dbt_state_artifacts (environment, kind, generated_at, id);

COMMENT ON TABLE @extschema@.dbt_state_artifacts IS 'The artifacts that dbt_state_save has stored';

SELECT pg_catalog.pg_extension_config_dump('@extschema@.dbt_state_artifacts', '');
SELECT pg_catalog.pg_extension_config_dump('@extschema@.dbt_state_artifacts_id_seq', '');

DO $$
DECLARE
    reader text;
BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;
    IF EXISTS (SELECT FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)) THEN
        ALTER TABLE @extschema@.dbt_state_artifacts ALTER artifact SET COMPRESSION lz4;
    END IF;

    -- Manifests can hold secrets, so the default privileges of the schema must not apply.
    FOR reader IN
        SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl)
        WHERE oid IN ('@extschema@.dbt_state_artifacts'::regclass, '@extschema@.dbt_state_artifacts_id_seq'::regclass)
              AND grantee <> relowner
    LOOP
        EXECUTE 'REVOKE ALL ON @extschema@.dbt_state_artifacts, @extschema@.dbt_state_artifacts_id_seq FROM ' || reader;
    END LOOP;
END $$;

-- The table belongs to a superuser even if another role installs the extension, so that role needs grants.
-- It does not get TRIGGER, with which it could run code as whoever saves.  pg_dump needs the sequence.
GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON @extschema@.dbt_state_artifacts TO @extowner@ WITH GRANT OPTION;
GRANT SELECT, UPDATE ON SEQUENCE @extschema@.dbt_state_artifacts_id_seq TO @extowner@ WITH GRANT OPTION;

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

-- "document" is the artifact uncompressed.  dbt_state_save stores that, because a value that came compressed
-- would keep its own method instead of the column's.
CREATE FUNCTION @extschema@.dbt_state_inspect(
    artifact pg_catalog.jsonb,
    OUT kind pg_catalog.text,
    OUT project pg_catalog.text,
    OUT dbt_version pg_catalog.text,
    OUT invocation_id pg_catalog.text,
    OUT generated_at pg_catalog.timestamptz,
    OUT document pg_catalog.jsonb)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_inspect(pg_catalog.jsonb) IS
    'Checks an artifact of any kind, and says what it is';

CREATE FUNCTION @extschema@.dbt_state_save(environment pg_catalog.text, artifact pg_catalog.jsonb)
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

CREATE FUNCTION @extschema@.dbt_state_artifact(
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

CREATE FUNCTION @extschema@.dbt_state_prune(environment pg_catalog.text, keep pg_catalog.int4)
RETURNS pg_catalog.int8
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    deleted int8;
BEGIN
    IF coalesce(btrim(environment), '') = '' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'environment must not be NULL or empty';
    ELSIF keep IS NULL OR keep < 1 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'keep must be at least 1';
    END IF;

    PERFORM pg_advisory_xact_lock(hashtext('dbt_state_artifacts'), hashtext(environment));
    DELETE FROM @extschema@.dbt_state_artifacts
    WHERE id IN (SELECT id
                 FROM (SELECT id, row_number() OVER (PARTITION BY kind ORDER BY generated_at DESC, id DESC) AS place
                       FROM @extschema@.dbt_state_artifacts AS saved
                       WHERE saved.environment = dbt_state_prune.environment) AS ranked
                 WHERE place > keep);
    GET DIAGNOSTICS deleted = ROW_COUNT;
    RETURN deleted;
END $$;

COMMENT ON FUNCTION @extschema@.dbt_state_prune(pg_catalog.text, pg_catalog.int4) IS
    'Deletes all but the newest artifacts of each kind, and returns how many went';
