
-- STABLE: an enum's label can be renamed.
CREATE FUNCTION @extschema@.dbt_state_row_hash(pg_catalog.record) RETURNS pg_catalog.uuid
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 10;

COMMENT ON FUNCTION @extschema@.dbt_state_row_hash(pg_catalog.record) IS
    'A 128-bit hash of the values of a row, the same on every server';

CREATE FUNCTION @extschema@.dbt_state_hash_add(pg_catalog.uuid, pg_catalog.uuid)
RETURNS pg_catalog.uuid
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION @extschema@.dbt_state_hash_add(pg_catalog.uuid, pg_catalog.uuid) IS
    'The sum of two hashes or checksums';

CREATE FUNCTION @extschema@.dbt_state_checksum_step(pg_catalog.uuid, pg_catalog.record)
RETURNS pg_catalog.uuid
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10;

COMMENT ON FUNCTION @extschema@.dbt_state_checksum_step(pg_catalog.uuid, pg_catalog.record) IS
    'Adds a row to a checksum';

CREATE AGGREGATE @extschema@.dbt_state_checksum(pg_catalog.record) (
    SFUNC = @extschema@.dbt_state_checksum_step,
    COMBINEFUNC = @extschema@.dbt_state_hash_add,
    STYPE = pg_catalog.uuid,
    INITCOND = '00000000-0000-0000-0000-000000000000',
    PARALLEL = SAFE);

COMMENT ON AGGREGATE @extschema@.dbt_state_checksum(pg_catalog.record) IS
    'The sum of the hashes of all rows, whatever their order';

-- postgres_fdw ships no function of a record, and none that is not IMMUTABLE.  This one is, for
-- every type that postgres_fdw ships; for an enum it is only as constant as the labels.
CREATE FUNCTION @extschema@.dbt_state_hash_values(VARIADIC pg_catalog."any") RETURNS pg_catalog.uuid
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 10;

COMMENT ON FUNCTION @extschema@.dbt_state_hash_values(pg_catalog."any") IS
    'dbt_state_row_hash of its arguments, in a form that postgres_fdw can ship';

CREATE FUNCTION @extschema@.dbt_state_hash_bucket(hash pg_catalog.uuid, buckets pg_catalog.int4)
RETURNS pg_catalog.int4
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION @extschema@.dbt_state_hash_bucket(pg_catalog.uuid, pg_catalog.int4) IS
    'The bucket of a hash, counted from 0';

CREATE AGGREGATE @extschema@.dbt_state_hash_sum(pg_catalog.uuid) (
    SFUNC = @extschema@.dbt_state_hash_add,
    COMBINEFUNC = @extschema@.dbt_state_hash_add,
    STYPE = pg_catalog.uuid,
    INITCOND = '00000000-0000-0000-0000-000000000000',
    PARALLEL = SAFE);

COMMENT ON AGGREGATE @extschema@.dbt_state_hash_sum(pg_catalog.uuid) IS
    'The sum of hashes or checksums';
