
-- Postgres's own errors quote the text around a fault, which would put it in the server's log.
CREATE FUNCTION @extschema@.dbt_state_read_json(contents pg_catalog.bytea, file_name pg_catalog.text)
RETURNS pg_catalog.jsonb
LANGUAGE plpgsql STABLE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF contents IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'contents is NULL';
    END IF;
    RETURN convert_from(ltrim(contents, '\xefbbbf'::bytea), 'UTF8')::jsonb;
EXCEPTION WHEN data_exception THEN
    RAISE invalid_parameter_value USING MESSAGE = format('cannot read %s as JSON: %s', file_name, SQLERRM);
END $$;

COMMENT ON FUNCTION @extschema@.dbt_state_read_json(pg_catalog.bytea, pg_catalog.text) IS
    'The contents of a UTF-8 file as jsonb, with errors that do not quote it';
