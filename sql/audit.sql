
-- PARALLEL UNSAFE: it parses types and SQL in subtransactions.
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
