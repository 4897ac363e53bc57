
-- The first three functions are VOLATILE and PARALLEL UNSAFE, like the table comparisons that they
-- run.  The C code finds each result column of dbt_state_compare by its name.
CREATE FUNCTION @extschema@.dbt_state_compare(
    prod pg_catalog.jsonb,
    pr pg_catalog.jsonb,
    selector pg_catalog.text DEFAULT 'state:impacted',
    exclude pg_catalog.text DEFAULT NULL,
    schema_map pg_catalog.jsonb DEFAULT NULL,
    sample pg_catalog.int8 DEFAULT '20',
    run_results pg_catalog.jsonb DEFAULT NULL,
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

COMMENT ON FUNCTION @extschema@.dbt_state_compare(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text, pg_catalog.text, pg_catalog.jsonb,
    pg_catalog.int8, pg_catalog.jsonb, pg_catalog.timestamptz, pg_catalog.timestamptz) IS
    'What a pull request did to the columns and rows of each model that it selects';

CREATE FUNCTION @extschema@.dbt_state_review(
    prod pg_catalog.jsonb,
    pr pg_catalog.jsonb,
    selector pg_catalog.text DEFAULT 'state:impacted',
    exclude pg_catalog.text DEFAULT NULL,
    schema_map pg_catalog.jsonb DEFAULT NULL,
    sample pg_catalog.int8 DEFAULT '0',
    run_results pg_catalog.jsonb DEFAULT NULL,
    since pg_catalog.timestamptz DEFAULT NULL,
    until pg_catalog.timestamptz DEFAULT NULL,
    accept pg_catalog.text DEFAULT NULL,
    rerun pg_catalog.bool DEFAULT false)
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_review(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text, pg_catalog.text, pg_catalog.jsonb,
    pg_catalog.int8, pg_catalog.jsonb, pg_catalog.timestamptz, pg_catalog.timestamptz,
    pg_catalog.text, pg_catalog.bool) IS
    'The review of a pull request, with its verdict';

CREATE FUNCTION @extschema@.dbt_state_report(
    prod pg_catalog.jsonb,
    pr pg_catalog.jsonb,
    selector pg_catalog.text DEFAULT 'state:impacted',
    exclude pg_catalog.text DEFAULT NULL,
    schema_map pg_catalog.jsonb DEFAULT NULL,
    sample pg_catalog.int8 DEFAULT '0',
    run_results pg_catalog.jsonb DEFAULT NULL,
    since pg_catalog.timestamptz DEFAULT NULL,
    until pg_catalog.timestamptz DEFAULT NULL,
    accept pg_catalog.text DEFAULT NULL,
    rerun pg_catalog.bool DEFAULT false)
RETURNS pg_catalog.text
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_report(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text, pg_catalog.text, pg_catalog.jsonb,
    pg_catalog.int8, pg_catalog.jsonb, pg_catalog.timestamptz, pg_catalog.timestamptz,
    pg_catalog.text, pg_catalog.bool) IS
    'The review of a pull request, as Markdown';

CREATE FUNCTION @extschema@.dbt_state_render(review pg_catalog.jsonb)
RETURNS pg_catalog.text
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 1000;

COMMENT ON FUNCTION @extschema@.dbt_state_render(pg_catalog.jsonb) IS
    'A result of dbt_state_review, as Markdown';

CREATE FUNCTION @extschema@.dbt_state_amend_review(
    review pg_catalog.jsonb,
    findings pg_catalog.jsonb DEFAULT NULL,
    run_results pg_catalog.jsonb DEFAULT NULL,
    sample pg_catalog.int8 DEFAULT '0')
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 1000;

COMMENT ON FUNCTION @extschema@.dbt_state_amend_review(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.int8) IS
    'A review with what a job found outside it, and the verdict that follows';

CREATE FUNCTION @extschema@.dbt_state_stamp(
    run_results pg_catalog.jsonb,
    manifest pg_catalog.jsonb,
    dropped pg_catalog.text[] DEFAULT NULL)
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_stamp(
    pg_catalog.jsonb, pg_catalog.jsonb, pg_catalog.text[]) IS
    'A run_results, marked as a build of the code in a manifest';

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
