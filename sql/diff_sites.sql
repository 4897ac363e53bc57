
-- A comparison calls these on the other servers that hold its rows.  Their arguments and results
-- are messages between copies of the extension, and not for people.
CREATE FUNCTION @extschema@.dbt_state_bucket_sums(
    relations pg_catalog.regclass[], rows pg_catalog.jsonb, split_bits pg_catalog.int4)
RETURNS pg_catalog.text
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_bucket_sums(
    pg_catalog.regclass[], pg_catalog.jsonb, pg_catalog.int4) IS
    'For another server: the sums of the hashes of rows, by bucket';

CREATE FUNCTION @extschema@.dbt_state_bucket_rows(
    relations pg_catalog.regclass[], rows pg_catalog.jsonb, columns pg_catalog.text[])
RETURNS SETOF pg_catalog.text[]
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_bucket_rows(
    pg_catalog.regclass[], pg_catalog.jsonb, pg_catalog.text[]) IS
    'For another server: the rows in some buckets';

CREATE FUNCTION @extschema@.dbt_state_in_buckets(key pg_catalog.record, rows pg_catalog.jsonb)
RETURNS pg_catalog.bool
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10;

COMMENT ON FUNCTION @extschema@.dbt_state_in_buckets(pg_catalog.record, pg_catalog.jsonb) IS
    'For another server: whether a key is in some buckets';

CREATE FUNCTION @extschema@.dbt_state_repeated_keys(
    relations pg_catalog.regclass[], rows pg_catalog.jsonb)
RETURNS pg_catalog.int8
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_repeated_keys(pg_catalog.regclass[], pg_catalog.jsonb) IS
    'For another server: how many keys repeat within a relation';

CREATE FUNCTION @extschema@.dbt_state_diff_shards(
    prod pg_catalog.regclass[], ci pg_catalog.regclass[], request pg_catalog.jsonb)
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;

COMMENT ON FUNCTION @extschema@.dbt_state_diff_shards(
    pg_catalog.regclass[], pg_catalog.regclass[], pg_catalog.jsonb) IS
    'For another server: the comparison of pairs of shards';
