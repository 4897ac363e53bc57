
CREATE FUNCTION @extschema@.dbt_state_read_json(contents pg_catalog.bytea, file_name pg_catalog.text)
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_read_json(pg_catalog.bytea, pg_catalog.text) IS
    'The contents of a UTF-8 file as jsonb, with errors that do not quote it';
