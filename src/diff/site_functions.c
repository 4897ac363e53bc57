/*
 * site_functions.c
 *		What a comparison on another server asks of this one.
 *
 * They read as the caller, like any other function here, and trust nothing in their arguments.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "diff/diff.h"
#include "diff/pair/record.h"
#include "diff/read/message.h"
#include "diff/read/snapshot.h"
#include "diff/run/shards.h"

/* The arguments of the functions that read some relations.  The third depends on which. */
enum
{
	ARG_RELATIONS,
	ARG_ROWS,
	ARG_SPLIT_BITS,
	ARG_COLUMNS = ARG_SPLIT_BITS
};

/* The arguments of dbt_state_diff_shards. */
enum
{
	ARG_PROD_SHARDS,
	ARG_CI_SHARDS,
	ARG_REQUEST
};

/* Returns the OIDs in an array of regclass.  Raises if it is NULL or empty, or holds a NULL. */
static List *
relids_argument(FunctionCallInfo fcinfo, int position)
{
	List *relids = NIL;
	Datum *elements;
	bool *nulls;
	int count;

	require_argument(fcinfo, position, "relations");
	deconstruct_array(PG_GETARG_ARRAYTYPE_P(position), REGCLASSOID, sizeof(Oid), true,
					  TYPALIGN_INT, &elements, &nulls, &count);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (nulls[i])
			bad_argument(errmsg("relations must not contain NULL"));
		relids = lappend_oid(relids, DatumGetObjectId(elements[i]));
	}
	if (relids == NIL)
		bad_argument(errmsg("relations is empty"));
	return relids;
}

/*
 * Reads the RowSpec that the caller sent.  Raises unless it has columns and a set of buckets.
 */
static RowSpec
rows_argument(FunctionCallInfo fcinfo)
{
	RowSpec rows;

	require_argument(fcinfo, ARG_ROWS, "rows");
	rows = rowspec_from_json(json_root(PG_GETARG_JSONB_P(ARG_ROWS)));
	if (rows.columns == NIL || rows.buckets == NULL)
		bad_argument(errmsg("rows must name some columns and buckets"));
	return rows;
}

/*
 * Locks the relations of the call, and returns a Reading for each.  It pushes a snapshot, which
 * the caller pops.  "shown" is as in ReadOptions.
 */
static List *
begin_readings(FunctionCallInfo fcinfo, const RowSpec *rows, List *shown)
{
	List *needed =
		rows->event_time ? lappend(list_copy(shown), pstrdup(rows->event_time)) : shown;
	List *sources = NIL;
	List *readings = NIL;
	ListCell *cell;

	foreach(cell, relids_argument(fcinfo, ARG_RELATIONS))
	{
		Source *source = source_of_relation(lfirst_oid(cell), NULL);

		source_lock_inputs(source, needed);
		sources = lappend(sources, source);
	}
	push_new_snapshot();
	foreach(cell, sources)
	{
		ReadOptions options = {.shown = shown, .wants_window_only = true};

		require_inputs_in_snapshot(lfirst(cell));
		readings = lappend(readings,
						   unconstify(Reading *, reading_choose(lfirst(cell), rows, options)));
	}
	return readings;
}

SQL_FUNCTION(dbt_state_bucket_sums);

/* Runs add_bucket_sums over all the relations, and returns the sums as text. */
Datum
dbt_state_bucket_sums(PG_FUNCTION_ARGS)
{
	RowSpec rows = rows_argument(fcinfo);
	BucketSum *sums;
	ListCell *cell;
	int split_bits;

	require_argument(fcinfo, ARG_SPLIT_BITS, "split_bits");
	split_bits = PG_GETARG_INT32(ARG_SPLIT_BITS);
	if (rows.skips_buckets || split_bits < 0 ||
		split_bits > MAX_BUCKET_BITS - rows.buckets->bits ||
		(int64) rows.buckets->count << split_bits > MAX_BUCKETS)
		bad_argument(errmsg("the buckets cannot be split by %d bits", split_bits));

	sums = palloc0((rows.buckets->count << split_bits) * sizeof(BucketSum));
	foreach(cell, begin_readings(fcinfo, &rows, rows.columns))
		add_bucket_sums(lfirst(cell), &rows, split_bits, sums);
	PopActiveSnapshot();
	PG_RETURN_TEXT_P(
		cstring_to_text(bucket_sums_to_text(sums, rows.buckets->count << split_bits)));
}

SQL_FUNCTION(dbt_state_repeated_keys);

/*
 * Counts the keys that repeat within one relation.  A key that two relations share is not seen.
 */
Datum
dbt_state_repeated_keys(PG_FUNCTION_ARGS)
{
	RowSpec rows = rows_argument(fcinfo);
	int64 count = 0;
	ListCell *cell;

	foreach(cell, begin_readings(fcinfo, &rows, rows.columns))
		count += count_repeated_keys(lfirst(cell), &rows);
	PopActiveSnapshot();
	PG_RETURN_INT64(count);
}

typedef struct RowPrinter
{
	FunctionCallInfo fcinfo;
	FmgrInfo *outputs; /* the output function of each column */
	int width;
} RowPrinter;

/* A ValuesReader that makes a result row of one array, with the text of each value. */
static void
emit_as_texts(const Datum *values, const bool *nulls, void *argument)
{
	const RowPrinter *printer = argument;
	Datum *texts = palloc0(printer->width * sizeof(Datum));
	int width = printer->width;
	ResultRow row = {.count = 0};

	for (int i = 0; i < width; i++)
		if (!nulls[i])
			texts[i] = CStringGetTextDatum(OutputFunctionCall(&printer->outputs[i], values[i]));
	row_add(&row,
			PointerGetDatum(construct_md_array(texts, unconstify(bool *, nulls), 1, &width,
											   (int[]){1}, TEXTOID, -1, false, TYPALIGN_INT)));
	row_emit(&row, printer->fcinfo);
}

SQL_FUNCTION(dbt_state_bucket_rows);

/* Returns the rows that the spec takes, each as an array of the texts of these columns. */
Datum
dbt_state_bucket_rows(PG_FUNCTION_ARGS)
{
	RowSpec rows = rows_argument(fcinfo);
	const StrArray *names = optional_words(fcinfo, ARG_COLUMNS, "columns");
	List *shown = NIL;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	if (names == NULL || names->count == 0 || names->count > MaxTupleAttributeNumber)
		bad_argument(errmsg("columns must name some columns"));
	for (int i = 0; i < names->count; i++)
		shown = lappend(shown, str_to_cstring(names->items[i]));
	for (int i = 0; i < list_length(rows.columns); i++)
		if (i >= names->count || !str_is(names->items[i], list_nth(rows.columns, i)))
			bad_argument(errmsg("columns must begin with those that rows names"));

	foreach(cell, begin_readings(fcinfo, &rows, shown))
	{
		const Reading *reading = lfirst(cell);
		RowPrinter printer = {fcinfo, palloc(names->count * sizeof(FmgrInfo)), names->count};

		for (int i = 0; i < printer.width; i++)
		{
			Oid function;
			bool is_varlena;

			getTypeOutputInfo(TupleDescAttr(reading->shown, i)->atttypid, &function,
							  &is_varlena);
			fmgr_info(function, &printer.outputs[i]);
		}
		list_rows(reading, &rows, emit_as_texts, &printer);
	}
	PopActiveSnapshot();
	return (Datum) 0;
}

/* What a call site of dbt_state_in_buckets keeps from row to row. */
typedef struct BucketTest
{
	RowSpec rows;
	uint64 row_type_identifier;
	Encoder **encoders;
	Datum *values;
	bool *nulls;
	char *cells;
} BucketTest;

/*
 * Returns the test for this call's spec and type of key, which is kept if the spec is constant.
 */
static BucketTest *
bucket_test_for(FunctionCallInfo fcinfo, TupleDesc key_type)
{
	BucketTest *test = fcinfo->flinfo->fn_extra;
	uint64 identifier = assign_record_type_identifier(key_type->tdtypeid, key_type->tdtypmod);
	int width = key_type->natts;
	MemoryContext caller;

	if (test && test->row_type_identifier == identifier)
		return test;

	/* A spec that may change from row to row is not kept. */
	caller = CurrentMemoryContext;
	if (get_fn_expr_arg_stable(fcinfo->flinfo, ARG_ROWS))
		MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
	test = palloc(sizeof(BucketTest));
	*test = (BucketTest){rows_argument(fcinfo),
						 identifier,
						 palloc(width * sizeof(Encoder *)),
						 palloc(width * sizeof(Datum)),
						 palloc(width * sizeof(bool)),
						 palloc((Size) width * CELL_ROOM)};
	if (width != list_length(test->rows.columns))
		bad_argument(errmsg("key must have the columns that rows names"));
	for (int i = 0; i < width; i++)
	{
		Form_pg_attribute field = TupleDescAttr(key_type, i);

		if (field->attisdropped)
			bad_argument(errmsg("key must have the columns that rows names"));
		test->encoders[i] = encoder_for_column(field->atttypid, test->rows.encodings[i]);
	}
	if (get_fn_expr_arg_stable(fcinfo->flinfo, ARG_ROWS))
		fcinfo->flinfo->fn_extra = test;
	MemoryContextSwitchTo(caller);
	return test;
}

SQL_FUNCTION(dbt_state_in_buckets);

/*
 * Is the key in one of the spec's buckets?  Its hash must be the one that run/sink.c computes.
 */
Datum
dbt_state_in_buckets(PG_FUNCTION_ARGS)
{
	HeapTupleData key;
	TupleDesc key_type;
	BucketTest *test;
	char *end;

	require_argument(fcinfo, 0, "key");
	require_argument(fcinfo, ARG_ROWS, "rows");
	key.t_data = PG_GETARG_HEAPTUPLEHEADER(0);
	key.t_len = HeapTupleHeaderGetDatumLength(key.t_data);
	key_type = lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(key.t_data),
									  HeapTupleHeaderGetTypMod(key.t_data));
	test = bucket_test_for(fcinfo, key_type);
	heap_deform_tuple(&key, key_type, test->values, test->nulls);
	ReleaseTupleDesc(key_type);

	end = test->cells;
	for (int i = 0; i < list_length(test->rows.columns); i++)
		end = encode(test->encoders[i], test->values[i], test->nulls[i], end);
	end = finish_key(test->cells, end, test->rows.key_count);
	PG_RETURN_BOOL(bucket_index(test->rows.buckets,
								hash_of_key((Str){test->cells, (int) (end - test->cells)})) !=
				   NOT_IN_SET);
}

SQL_FUNCTION(dbt_state_diff_shards);

/* Compares each shard of prod with the one of ci in the same place, and returns the totals. */
Datum
dbt_state_diff_shards(PG_FUNCTION_ARGS)
{
	const List *shards[] = {relids_argument(fcinfo, ARG_PROD_SHARDS),
							relids_argument(fcinfo, ARG_CI_SHARDS)};
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state shard", ALLOCSET_DEFAULT_SIZES);
	ShardTotals totals;
	DiffRequest request;

	require_argument(fcinfo, ARG_REQUEST, "request");
	if (list_length(shards[PROD]) != list_length(shards[CI]))
		bad_argument(errmsg("prod and ci must have the same number of shards"));
	request = shard_request_from_json(json_root(PG_GETARG_JSONB_P(ARG_REQUEST)), &totals);

	/* Lock all of this node's shards, and then take one snapshot for them. */
	foreach_side(side)
		for (int i = 0; i < list_length(shards[side]); i++)
			source_of_relation(list_nth_oid(shards[side], i), NULL);
	push_new_snapshot();
	request.uses_active_snapshot = true;
	for (int i = 0; i < list_length(shards[PROD]); i++)
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		const DiffPlan *plan;
		DiffCounts counts;

		foreach_side(side)
			request.relids[side] = list_nth_oid(shards[side], i);
		plan = diff_plan(&request);
		if (list_length(plan->rows.columns) != totals.column_count)
			bad_argument(errmsg("the shards have other columns than their tables"));
		counts = compare_all_rows(plan);
		diff_end(plan);
		add_shard_counts(&totals, &counts);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	PopActiveSnapshot();
	return json_to_datum(shard_totals_to_json(&totals));
}
