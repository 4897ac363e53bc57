
CREATE FUNCTION @extschema@.dbt_state_changes(prod pg_catalog.jsonb, pr pg_catalog.jsonb)
RETURNS TABLE (
    unique_id pg_catalog.text,
    resource_type pg_catalog.text,
    change pg_catalog.text,
    reason pg_catalog.text,
    field pg_catalog.text,
    prod_value pg_catalog.jsonb,
    pr_value pg_catalog.jsonb,
    dbt_detects pg_catalog.bool)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_changes(pg_catalog.jsonb, pg_catalog.jsonb) IS
    'Every node and macro that was added, removed or changed, field by field';

CREATE FUNCTION @extschema@.dbt_state_breaking_changes(prod pg_catalog.jsonb, pr pg_catalog.jsonb)
RETURNS TABLE (
    unique_id pg_catalog.text,
    kind pg_catalog.text,
    column_name pg_catalog.text,
    detail pg_catalog.text,
    severity pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000 ROWS 10;

COMMENT ON FUNCTION @extschema@.dbt_state_breaking_changes(pg_catalog.jsonb, pg_catalog.jsonb) IS
    'The changes that break the contract of a model';

CREATE FUNCTION @extschema@.dbt_state_defer(
    prod pg_catalog.jsonb,
    pr pg_catalog.jsonb,
    selector pg_catalog.text DEFAULT 'state:modified+',
    exclude pg_catalog.text DEFAULT NULL,
    favor_state pg_catalog.bool DEFAULT false,
    schema_map pg_catalog.jsonb DEFAULT NULL)
RETURNS TABLE (
    unique_id pg_catalog.text,
    resolves_to pg_catalog.text,
    relation_name pg_catalog.text,
    needed_by pg_catalog.text[],
    problem pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_defer(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text, pg_catalog.text, pg_catalog.bool,
    pg_catalog.jsonb) IS
    'Where dbt build --defer would find each unselected parent, and what is wrong there';
