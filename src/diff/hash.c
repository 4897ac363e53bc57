/*
 * hash.c
 *		dbt_state_row_hash, dbt_state_checksum, and their forms for postgres_fdw.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/uuid.h"

#include "diff/encode/nested.h"
#include "util/call.h"

/* What one use of a function in a query keeps from row to row. */
typedef struct Hasher
{
	StringInfoData cells;
	Encoder *encoders[FLEXIBLE_ARRAY_MEMBER]; /* by argument */
} Hasher;

/* Returns the call's Hasher with no cells in it, and makes one on the first call. */
static Hasher *
begin_hash(FunctionCallInfo fcinfo)
{
	Hasher *hasher = fcinfo->flinfo->fn_extra;

	if (hasher == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		hasher = palloc0(offsetof(Hasher, encoders) + PG_NARGS() * sizeof(Encoder *));
		initStringInfo(&hasher->cells);
		fcinfo->flinfo->fn_extra = hasher;
		MemoryContextSwitchTo(caller);
	}
	resetStringInfo(&hasher->cells);
	return hasher;
}

/*
 * The encoder of an argument, made on first use.  With InvalidOid for the type, it takes the
 * type from the call.  begin_hash must come first.
 */
static Encoder *
argument_encoder(FunctionCallInfo fcinfo, int position, Oid type)
{
	Hasher *hasher = fcinfo->flinfo->fn_extra;

	if (hasher->encoders[position] == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		hasher->encoders[position] = encoder_for_type(
			OidIsValid(type) ? type : get_fn_expr_argtype(fcinfo->flinfo, position));
		MemoryContextSwitchTo(caller);
	}
	return hasher->encoders[position];
}

/* A NULL record, as an outer join makes, hashes as one with no fields. */
static Digest
digest_of_record(FunctionCallInfo fcinfo, int position)
{
	Hasher *hasher = begin_hash(fcinfo);

	if (!PG_ARGISNULL(position))
		append_fields(&hasher->cells, argument_encoder(fcinfo, position, RECORDOID),
					  PG_GETARG_DATUM(position));
	return digest_of(hasher->cells.data, hasher->cells.len);
}

static Datum
uuid_of(Digest digest)
{
	pg_uuid_t *uuid = palloc(sizeof(pg_uuid_t));

	digest_store(uuid->data, digest);
	return UUIDPGetDatum(uuid);
}

/* Adds a term to the first argument, a uuid.  Within an aggregate it is changed in place. */
static Datum
add_to_sum(FunctionCallInfo fcinfo, Digest term)
{
	pg_uuid_t *sum = PG_GETARG_UUID_P(0);
	Digest total = digest_add(digest_load(sum->data), term);

	if (!AggCheckCallContext(fcinfo, NULL))
		return uuid_of(total);
	digest_store(sum->data, total);
	return UUIDPGetDatum(sum);
}

SQL_FUNCTION(dbt_state_row_hash);

Datum
dbt_state_row_hash(PG_FUNCTION_ARGS)
{
	return uuid_of(digest_of_record(fcinfo, 0));
}

SQL_FUNCTION(dbt_state_checksum_step);

/*
 * This is the step of dbt_state_checksum as 0.1.0 declares it, which a database uses until
 * ALTER EXTENSION UPDATE is run.
 */
Datum
dbt_state_checksum_step(PG_FUNCTION_ARGS)
{
	require_argument(fcinfo, 0, "the sum");
	return add_to_sum(fcinfo, digest_of_record(fcinfo, 1));
}

/* Reads a state of dbt_state_checksum.  It is NULL before the first row, which counts as 0. */
static Digest
checksum_argument(FunctionCallInfo fcinfo, int position)
{
	return PG_ARGISNULL(position) ? (Digest){0} : *(Digest *) PG_GETARG_POINTER(position);
}

/* Adds a term to the aggregate's state, which is the first argument, and returns the state. */
static Datum
add_to_state(FunctionCallInfo fcinfo, Digest term)
{
	MemoryContext context;
	Digest *state;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "a part of dbt_state_checksum was called outside it");
	state = PG_ARGISNULL(0) ? MemoryContextAllocZero(context, sizeof(Digest)) :
							  (Digest *) PG_GETARG_POINTER(0);
	*state = digest_add(*state, term);
	PG_RETURN_POINTER(state);
}

SQL_FUNCTION(dbt_state_checksum_add_row);

Datum
dbt_state_checksum_add_row(PG_FUNCTION_ARGS)
{
	return add_to_state(fcinfo, digest_of_record(fcinfo, 1));
}

SQL_FUNCTION(dbt_state_checksum_combine);

Datum
dbt_state_checksum_combine(PG_FUNCTION_ARGS)
{
	return add_to_state(fcinfo, checksum_argument(fcinfo, 1));
}

SQL_FUNCTION(dbt_state_checksum_serialize);

Datum
dbt_state_checksum_serialize(PG_FUNCTION_ARGS)
{
	return str_to_datum((Str){PG_GETARG_POINTER(0), sizeof(Digest)});
}

SQL_FUNCTION(dbt_state_checksum_deserialize);

Datum
dbt_state_checksum_deserialize(PG_FUNCTION_ARGS)
{
	Str bytes = str_of_datum(PG_GETARG_DATUM(0));

	Assert(bytes.len == sizeof(Digest));
	PG_RETURN_POINTER(memcpy(palloc(sizeof(Digest)), bytes.data, sizeof(Digest)));
}

SQL_FUNCTION(dbt_state_checksum_final);

Datum
dbt_state_checksum_final(PG_FUNCTION_ARGS)
{
	return uuid_of(checksum_argument(fcinfo, 0));
}

SQL_FUNCTION(dbt_state_hash_add);

Datum
dbt_state_hash_add(PG_FUNCTION_ARGS)
{
	return add_to_sum(fcinfo, digest_load(PG_GETARG_UUID_P(1)->data));
}

SQL_FUNCTION(dbt_state_hash_values);

Datum
dbt_state_hash_values(PG_FUNCTION_ARGS)
{
	Hasher *hasher = begin_hash(fcinfo);

	for (int i = 0; i < PG_NARGS(); i++)
		append_cell(&hasher->cells, argument_encoder(fcinfo, i, InvalidOid), PG_GETARG_DATUM(i),
					PG_ARGISNULL(i));
	return uuid_of(digest_of(hasher->cells.data, hasher->cells.len));
}

SQL_FUNCTION(dbt_state_hash_bucket);

Datum
dbt_state_hash_bucket(PG_FUNCTION_ARGS)
{
	int32 buckets = PG_GETARG_INT32(1);

	if (buckets < 1)
		bad_argument(errmsg("buckets must be at least 1"));
	PG_RETURN_INT32(digest_bucket(PG_GETARG_UUID_P(0)->data, buckets));
}
