
-- This takes its locks and its snapshot as a comparison does, so it is VOLATILE and PARALLEL UNSAFE
-- as they are.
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
