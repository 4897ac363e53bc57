
-- This is only STABLE, because an enum is hashed by its label, which can be renamed.
CREATE FUNCTION @extschema@.dbt_state_row_hash(pg_catalog.record) RETURNS pg_catalog.uuid
AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 10;

COMMENT ON FUNCTION @extschema@.dbt_state_row_hash(pg_catalog.record) IS
    'A 128-bit hash of the values of a row, the same on every server';

CREATE FUNCTION @extschema@.dbt_state_hash_add(pg_catalog.uuid, pg_catalog.uuid)
RETURNS pg_catalog.uuid
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION @extschema@.dbt_state_hash_add(pg_catalog.uuid, pg_catalog.uuid) IS
    'The sum of two hashes or checksums';

-- The aggregate's state is internal, so that Citus adds the rows up itself.  Its workers would
-- refuse to run a part of an aggregate that takes a record.
CREATE FUNCTION @extschema@.dbt_state_checksum_add_row(pg_catalog.internal, pg_catalog.record)
RETURNS pg_catalog.internal
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 10;

CREATE FUNCTION @extschema@.dbt_state_checksum_combine(pg_catalog.internal, pg_catalog.internal)
RETURNS pg_catalog.internal
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION @extschema@.dbt_state_checksum_serialize(pg_catalog.internal)
RETURNS pg_catalog.bytea
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION @extschema@.dbt_state_checksum_deserialize(pg_catalog.bytea, pg_catalog.internal)
RETURNS pg_catalog.internal
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION @extschema@.dbt_state_checksum_final(pg_catalog.internal) RETURNS pg_catalog.uuid
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;

COMMENT ON FUNCTION @extschema@.dbt_state_checksum_add_row(pg_catalog.internal, pg_catalog.record) IS
    'Part of dbt_state_checksum';
COMMENT ON FUNCTION @extschema@.dbt_state_checksum_combine(pg_catalog.internal, pg_catalog.internal) IS
    'Part of dbt_state_checksum';
COMMENT ON FUNCTION @extschema@.dbt_state_checksum_serialize(pg_catalog.internal) IS
    'Part of dbt_state_checksum';
COMMENT ON FUNCTION @extschema@.dbt_state_checksum_deserialize(pg_catalog.bytea, pg_catalog.internal) IS
    'Part of dbt_state_checksum';
COMMENT ON FUNCTION @extschema@.dbt_state_checksum_final(pg_catalog.internal) IS
    'Part of dbt_state_checksum';

CREATE AGGREGATE @extschema@.dbt_state_checksum(pg_catalog.record) (
    SFUNC = @extschema@.dbt_state_checksum_add_row,
    COMBINEFUNC = @extschema@.dbt_state_checksum_combine,
    SERIALFUNC = @extschema@.dbt_state_checksum_serialize,
    DESERIALFUNC = @extschema@.dbt_state_checksum_deserialize,
    FINALFUNC = @extschema@.dbt_state_checksum_final,
    STYPE = pg_catalog.internal,
    SSPACE = 16,
    PARALLEL = SAFE);

COMMENT ON AGGREGATE @extschema@.dbt_state_checksum(pg_catalog.record) IS
    'The sum of the hashes of all rows, whatever their order';

-- postgres_fdw sends a function to the other server only if it is IMMUTABLE and takes no record.
-- This one is truly immutable for every type that postgres_fdw sends.  For an enum, it is only as
-- constant as the labels.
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
