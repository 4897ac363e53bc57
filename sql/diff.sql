
-- These read relations.  They are VOLATILE because they take their snapshot after their locks, so
-- that a table swapped in meanwhile does not look empty, and PARALLEL UNSAFE because they start
-- workers of their own.  None is STRICT: a NULL argument either has a meaning or gets an error.
CREATE FUNCTION @extschema@.dbt_state_overlap(
    prod pg_catalog.regclass,
    ci pg_catalog.regclass,
    event_time pg_catalog.text,
    OUT window_start pg_catalog.timestamptz,
    OUT window_end pg_catalog.timestamptz,
    OUT prod_min pg_catalog.timestamptz,
    OUT prod_max pg_catalog.timestamptz,
    OUT ci_min pg_catalog.timestamptz,
    OUT ci_max pg_catalog.timestamptz)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_overlap(
    pg_catalog.regclass, pg_catalog.regclass, pg_catalog.text) IS
    'The span of event times that both relations cover';

CREATE FUNCTION @extschema@.dbt_state_diff(
    prod pg_catalog.regclass,
    ci pg_catalog.regclass,
    key pg_catalog.text[] DEFAULT NULL,
    event_time pg_catalog.text DEFAULT NULL,
    columns pg_catalog.text[] DEFAULT NULL,
    exclude_columns pg_catalog.text[] DEFAULT NULL,
    tolerance pg_catalog.float8 DEFAULT '0',
    since pg_catalog.timestamptz DEFAULT NULL,
    until pg_catalog.timestamptz DEFAULT NULL,
    sample pg_catalog.int8 DEFAULT NULL,
    absolute_tolerance pg_catalog.float8 DEFAULT '0')
RETURNS TABLE (
    status pg_catalog.text,
    row_key pg_catalog.jsonb,
    changed_columns pg_catalog.text[],
    prod_row pg_catalog.jsonb,
    ci_row pg_catalog.jsonb)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_diff(
    pg_catalog.regclass, pg_catalog.regclass, pg_catalog.text[], pg_catalog.text, pg_catalog.text[],
    pg_catalog.text[], pg_catalog.float8, pg_catalog.timestamptz, pg_catalog.timestamptz,
    pg_catalog.int8, pg_catalog.float8) IS
    'The rows that were added, removed or modified between two relations';

CREATE FUNCTION @extschema@.dbt_state_diff_summary(
    prod pg_catalog.regclass,
    ci pg_catalog.regclass,
    key pg_catalog.text[] DEFAULT NULL,
    event_time pg_catalog.text DEFAULT NULL,
    columns pg_catalog.text[] DEFAULT NULL,
    exclude_columns pg_catalog.text[] DEFAULT NULL,
    tolerance pg_catalog.float8 DEFAULT '0',
    since pg_catalog.timestamptz DEFAULT NULL,
    until pg_catalog.timestamptz DEFAULT NULL,
    count_outside pg_catalog.bool DEFAULT true,
    absolute_tolerance pg_catalog.float8 DEFAULT '0',
    OUT status pg_catalog.text,
    OUT prod_rows pg_catalog.int8,
    OUT ci_rows pg_catalog.int8,
    OUT identical pg_catalog.int8,
    OUT modified pg_catalog.int8,
    OUT added pg_catalog.int8,
    OUT removed pg_catalog.int8,
    OUT nonunique_keys pg_catalog.int8,
    OUT changed_columns pg_catalog.jsonb,
    OUT columns_added pg_catalog.text[],
    OUT columns_removed pg_catalog.text[],
    OUT columns_retyped pg_catalog.text[],
    OUT window_start pg_catalog.timestamptz,
    OUT window_end pg_catalog.timestamptz,
    OUT prod_outside_window pg_catalog.int8,
    OUT ci_outside_window pg_catalog.int8)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_diff_summary(
    pg_catalog.regclass, pg_catalog.regclass, pg_catalog.text[], pg_catalog.text, pg_catalog.text[],
    pg_catalog.text[], pg_catalog.float8, pg_catalog.timestamptz, pg_catalog.timestamptz,
    pg_catalog.bool, pg_catalog.float8) IS
    'How many rows and which columns differ between two relations';

CREATE FUNCTION @extschema@.dbt_state_schema_diff(prod pg_catalog.regclass, ci pg_catalog.regclass)
RETURNS TABLE (
    column_name pg_catalog.text,
    change pg_catalog.text,
    prod_type pg_catalog.text,
    ci_type pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE ROWS 10;

COMMENT ON FUNCTION @extschema@.dbt_state_schema_diff(pg_catalog.regclass, pg_catalog.regclass) IS
    'The columns that were added, removed or retyped between two relations';
