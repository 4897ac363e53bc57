/*
 * lookup_scan.c
 *		Running a lookup in a held result.
 *
 * The first call sorts the rows into a temporary file, by the bucket of their columns' hash.
 * Within a bucket they keep their order, so a reader sees what a whole scan would show it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/buffile.h"
#include "utils/queryenvironment.h"
#include "utils/tuplesort.h"

#include "diff/run/gucs.h"
#include "preview/lookup.h"

/* A row's sort key is its bucket, and then its place in this many bits. */
#define PLACE_BITS 40
#define NO_BUCKET (-1)
#define MAX_BUCKETS (1 << 22)

typedef struct Bucket
{
	int64 rows;
	int file_number;
	off_t offset;
} Bucket;

/* One equality of a column and a value. */
typedef struct LookupKey
{
	int place; /* of the column, from 0 */
	FmgrInfo column_hash;
	FmgrInfo value_hash;
	Oid collation;
	ExprState *value;
} LookupKey;

typedef struct LookupState
{
	CustomScanState scan;
	EphemeralNamedRelation held;
	List *keys;

	BufFile *file; /* NULL until the first row is asked for */
	Bucket *buckets;
	uint32 bucket_count;
	TupleTableSlot *stored; /* a row of the file: the held columns, and then the sort key */
	int64 rows_left;		/* in the current bucket; -1 before it is found */
} LookupState;

static void
begin_lookup(CustomScanState *scan, EState *estate, int flags pg_attribute_unused())
{
	LookupState *state = (LookupState *) scan;
	const CustomScan *plan = (const CustomScan *) scan->ss.ps.plan;
	TupleDesc columns = scan->ss.ss_ScanTupleSlot->tts_tupleDescriptor;
	TupleDesc with_key = CreateTemplateTupleDesc(columns->natts + 1);
	ListCell *cell;

	state->held = get_ENR(estate->es_queryEnv, strVal(linitial(plan->custom_private)));
	foreach(cell, plan->custom_exprs)
	{
		const List *members = list_nth(plan->custom_private, foreach_current_index(cell) + 1);
		LookupKey *key = palloc(sizeof(LookupKey));

		key->place = (int) list_nth_oid(members, LOOKUP_COLUMN) - 1;
		fmgr_info(list_nth_oid(members, LOOKUP_COLUMN_HASH), &key->column_hash);
		fmgr_info(list_nth_oid(members, LOOKUP_VALUE_HASH), &key->value_hash);
		key->collation = list_nth_oid(members, LOOKUP_COLLATION);
		key->value = ExecInitExpr(lfirst(cell), &scan->ss.ps);
		state->keys = lappend(state->keys, key);
	}
	state->rows_left = -1;

	for (int number = 1; number <= columns->natts; number++)
		TupleDescCopyEntry(with_key, (AttrNumber) number, columns, (AttrNumber) number);
	TupleDescInitEntry(with_key, (AttrNumber) with_key->natts, "key", INT8OID, -1, 0);
	state->stored = ExecInitExtraTupleSlot(estate, with_key, &TTSOpsMinimalTuple);
}

/*
 * The bucket of a held row, or with no row that of the values to look for.  NO_BUCKET if one is
 * NULL, which equals nothing.  What this allocates lasts until the scan's next row.
 */
static int64
bucket_of(LookupState *state, const TupleTableSlot *row)
{
	ExprContext *context = state->scan.ss.ps.ps_ExprContext;
	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	uint32 hash = 0;
	bool is_null = false;
	ListCell *cell;

	foreach(cell, state->keys)
	{
		LookupKey *key = lfirst(cell);
		Datum value =
			row ? row->tts_values[key->place] : ExecEvalExpr(key->value, context, &is_null);

		if (row)
			is_null = row->tts_isnull[key->place];
		if (is_null)
			break;
		hash = hash_combine(
			hash, DatumGetUInt32(FunctionCall1Coll(row ? &key->column_hash : &key->value_hash,
												   key->collation, value)));
	}
	MemoryContextSwitchTo(caller);
	return is_null ? NO_BUCKET : (int64) (hash % state->bucket_count);
}

static void
put_rows(LookupState *state, Tuplesortstate *sort)
{
	Tuplestorestate *store = state->held->reldata;
	int count = state->held->md.tupdesc->natts;
	TupleTableSlot *row =
		MakeSingleTupleTableSlot(state->held->md.tupdesc, &TTSOpsMinimalTuple);
	TupleTableSlot *keyed =
		MakeSingleTupleTableSlot(state->stored->tts_tupleDescriptor, &TTSOpsVirtual);

	/* Other scans of the same result have pointers of their own. */
	tuplestore_select_read_pointer(store,
								   tuplestore_alloc_read_pointer(store, EXEC_FLAG_REWIND));
	tuplestore_rescan(store);
	for (int64 place = 0; tuplestore_gettupleslot(store, true, false, row); place++)
	{
		int64 bucket;

		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(row);
		ResetExprContext(state->scan.ss.ps.ps_ExprContext);
		if ((bucket = bucket_of(state, row)) == NO_BUCKET)
			continue;
		ExecClearTuple(keyed);
		memcpy(keyed->tts_values, row->tts_values, count * sizeof(Datum));
		memcpy(keyed->tts_isnull, row->tts_isnull, count * sizeof(bool));
		keyed->tts_values[count] = Int64GetDatum(bucket << PLACE_BITS | place);
		keyed->tts_isnull[count] = false;
		tuplesort_puttupleslot(sort, ExecStoreVirtualTuple(keyed));
	}
	ExecDropSingleTupleTableSlot(keyed);
	ExecDropSingleTupleTableSlot(row);
}

static void
write_rows(LookupState *state, Tuplesortstate *sort)
{
	TupleTableSlot *row = state->stored;

	state->file = BufFileCreateTemp(false);
	while (tuplesort_gettupleslot(sort, true, false, row, NULL))
	{
		bool is_null;
		bool is_copy;
		Datum key = slot_getattr(row, row->tts_tupleDescriptor->natts, &is_null);
		Bucket *bucket = &state->buckets[DatumGetInt64(key) >> PLACE_BITS];
		MinimalTuple tuple = ExecFetchSlotMinimalTuple(row, &is_copy);

		CHECK_FOR_INTERRUPTS();
		if (bucket->rows++ == 0)
			BufFileTell(state->file, &bucket->file_number, &bucket->offset);
		BufFileWrite(state->file, tuple, tuple->t_len);
	}
}

/* The buckets get a quarter of dbt_state.work_mem at most, and the sort gets work_mem. */
static void
build_file(LookupState *state)
{
	TupleDesc columns = state->stored->tts_tupleDescriptor;
	AttrNumber key = (AttrNumber) columns->natts;
	Tuplesortstate *sort =
		tuplesort_begin_heap(columns, 1, &key, (Oid[]){Int8LessOperator}, (Oid[]){InvalidOid},
							 (bool[]){false}, work_mem, NULL, 0);
	Size affordable = (Size) diff_memory_kb * 1024 / 4 / sizeof(Bucket);

	state->bucket_count =
		(uint32) Min(state->held->md.enrtuples + 1, (double) Min(affordable, MAX_BUCKETS));
	state->buckets = palloc0(state->bucket_count * sizeof(Bucket));
	put_rows(state, sort);
	tuplesort_performsort(sort);
	write_rows(state, sort);
	tuplesort_end(sort);
}

static void
find_bucket(LookupState *state)
{
	int64 number = bucket_of(state, NULL);
	const Bucket *bucket = number == NO_BUCKET ? NULL : &state->buckets[number];

	state->rows_left = bucket ? bucket->rows : 0;
	if (bucket && bucket->rows > 0 &&
		BufFileSeek(state->file, bucket->file_number, bucket->offset, SEEK_SET) != 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not seek in temporary file"));
}

static void
read_bytes(BufFile *file, void *bytes, Size length)
{
	if (BufFileRead(file, bytes, length) != length)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not read from temporary file"));
}

static TupleTableSlot *
next_candidate(ScanState *scan)
{
	LookupState *state = (LookupState *) scan;
	TupleTableSlot *row = ExecClearTuple(scan->ss_ScanTupleSlot);
	int count = row->tts_tupleDescriptor->natts;
	MinimalTuple tuple;
	uint32 length;

	if (state->file == NULL)
		build_file(state);
	if (state->rows_left < 0)
		find_bucket(state);
	if (state->rows_left == 0)
		return row;
	state->rows_left--;

	/* A tuple begins with its length. */
	read_bytes(state->file, &length, sizeof(length));
	tuple = palloc(length);
	tuple->t_len = length;
	read_bytes(state->file, (char *) tuple + sizeof(length), length - sizeof(length));
	slot_getallattrs(ExecStoreMinimalTuple(tuple, state->stored, true));
	memcpy(row->tts_values, state->stored->tts_values, count * sizeof(Datum));
	memcpy(row->tts_isnull, state->stored->tts_isnull, count * sizeof(bool));
	return ExecStoreVirtualTuple(row);
}

static bool
needs_no_recheck(ScanState *scan pg_attribute_unused(),
				 TupleTableSlot *row pg_attribute_unused())
{
	return true;
}

static TupleTableSlot *
next_row(CustomScanState *scan)
{
	return ExecScan(&scan->ss, next_candidate, needs_no_recheck);
}

static void
restart_lookup(CustomScanState *scan)
{
	((LookupState *) scan)->rows_left = -1;
	ExecScanReScan(&scan->ss);
}

static void
end_lookup(CustomScanState *scan)
{
	if (((LookupState *) scan)->file)
		BufFileClose(((LookupState *) scan)->file);
}

static Node *
create_lookup(CustomScan *plan pg_attribute_unused())
{
	static const CustomExecMethods methods = {.CustomName = "dbt_state lookup",
											  .BeginCustomScan = begin_lookup,
											  .ExecCustomScan = next_row,
											  .EndCustomScan = end_lookup,
											  .ReScanCustomScan = restart_lookup};
	LookupState *state = palloc0(sizeof(LookupState));

	NodeSetTag(state, T_CustomScanState);
	state->scan.methods = &methods;
	return (Node *) state;
}

const CustomScanMethods lookup_scan_methods = {.CustomName = "dbt_state lookup",
											   .CreateCustomScanState = create_lookup};
