
-- These run the SQL in the manifests, as the caller.  VOLATILE and PARALLEL UNSAFE, like the
-- table comparisons.  dbt_state_preview has the result columns of dbt_state_compare.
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
