
-- Both functions are PARALLEL UNSAFE, because they analyse each node's SQL in a subtransaction.
-- So is every function that takes a selector, which may be state:affected.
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

CREATE FUNCTION @extschema@.dbt_state_conditions(manifest pg_catalog.jsonb)
RETURNS TABLE (
    unique_id pg_catalog.text,
    condition pg_catalog.text,
    detail pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_conditions(pg_catalog.jsonb) IS
    'What else than its code decides which SQL each node gives';
