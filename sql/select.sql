
-- Not STRICT: a NULL manifest must raise, because no rows means "nothing changed".
-- STABLE: removing a contracted model is allowed once its deprecation date has passed.
-- PARALLEL UNSAFE: state:affected analyses SQL in subtransactions.
CREATE FUNCTION @extschema@.dbt_state_select(
    prod pg_catalog.jsonb,
    pr pg_catalog.jsonb,
    selector pg_catalog.text DEFAULT 'state:modified+',
    exclude pg_catalog.text DEFAULT NULL,
    resource_types pg_catalog.text[] DEFAULT NULL,
    indirect_selection pg_catalog.text DEFAULT 'eager',
    run_results pg_catalog.jsonb DEFAULT NULL,
    prod_sources pg_catalog.jsonb DEFAULT NULL,
    pr_sources pg_catalog.jsonb DEFAULT NULL,
    on_breaking_change pg_catalog.text DEFAULT 'error')
RETURNS TABLE (
    unique_id pg_catalog.text,
    resource_type pg_catalog.text,
    name pg_catalog.text,
    reasons pg_catalog.text[],
    selected_as pg_catalog.text,
    via pg_catalog.text,
    depth pg_catalog.int4,
    dbt_selector pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_select(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text, pg_catalog.text, pg_catalog.text[],
    pg_catalog.text, pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text) IS
    'The nodes that dbt would select from the pr manifest, and why';
