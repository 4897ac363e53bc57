/*
 * in_warehouse.c
 *		On the engine: comparing two sides in the warehouse, and fetching only what it must.
 *
 * The warehouse counts each key that plain SQL can compare exactly.  The rows of the others,
 * such as those with two spellings of a json, are fetched and compared here like any rows.  So
 * are those from which the samples are taken.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "libpq/pqformat.h"
#include "utils/memutils.h"

#include "diff/read/relayed.h"
#include "diff/run/in_warehouse.h"
#include "diff/run/matching.h"
#include "diff/run/gucs.h"
#include "engine/packing.h"
#include "engine/relay.h"
#include "util/named_rows.h"
#include "compat.h"

/* With no more differences of a kind than this, the samples are those of the extension itself.
 */
#define FEWEST_KEYS_TO_SAMPLE 1000

/* The columns of counting_sql. */
enum
{
	COUNTED_OUTCOME,
	COUNTED_PROD_ROWS,
	COUNTED_CI_ROWS,
	COUNTED_PAIRS,
	COUNTED_REPEATED_KEYS,
	COUNTED_COLUMNS
};

typedef struct Census
{
	int64 rows;
	int64 rows_with_null_key;
} Census;

/* What the warehouse has counted. */
typedef struct WarehouseCounts
{
	DiffCounts settled;
	int64 rows_in_doubt[2];
	int64 repeated_keys_in_doubt;
	int key_count;
} WarehouseCounts;

/* The rows that were fetched.  Each array is by Side. */
typedef struct Fetched
{
	Unpacker *unpackers[2];
	Tuplestorestate *stores[2];
	int64 rows[2];
	MemoryContext scratch;
} Fetched;

/* A first column of this type, and then int8s. */
static TupleDesc
row_of_counts(Oid first_type, int width)
{
	TupleDesc row_type = CreateTemplateTupleDesc(width);

	for (int i = 1; i <= width; i++)
		TupleDescInitEntry(row_type, (AttrNumber) i, NULL, i == 1 ? first_type : INT8OID, -1,
						   0);
	return row_type;
}

static void
read_census(TupleTableSlot *row, void *argument)
{
	*(Census *) argument =
		(Census){DatumGetInt64(row->tts_values[0]), DatumGetInt64(row->tts_values[1])};
}

/* A RowReader that adds a row of counting_sql to the WarehouseCounts. */
static void
add_outcome(TupleTableSlot *row, void *argument)
{
	WarehouseCounts *counts = argument;
	DiffCounts *settled = &counts->settled;
	const char *outcome = TextDatumGetCString(row->tts_values[COUNTED_OUTCOME]);
	int64 rows[2] = {DatumGetInt64(row->tts_values[COUNTED_PROD_ROWS]),
					 DatumGetInt64(row->tts_values[COUNTED_CI_ROWS])};
	int64 pairs = DatumGetInt64(row->tts_values[COUNTED_PAIRS]);
	int64 repeated_keys = DatumGetInt64(row->tts_values[COUNTED_REPEATED_KEYS]);

	if (strstr(outcome, VALUES_IN_DOUBT))
	{
		foreach_side(side)
			counts->rows_in_doubt[side] += rows[side];
		counts->repeated_keys_in_doubt += repeated_keys;
		return;
	}
	foreach_side(side)
		settled->rows[side] += rows[side];
	settled->nonunique_keys += repeated_keys;
	settled->rows_by_status[ROW_REMOVED] += rows[PROD] - pairs;
	settled->rows_by_status[ROW_ADDED] += rows[CI] - pairs;
	settled->rows_by_status[strstr(outcome, VALUES_DIFFER) ? ROW_MODIFIED : ROW_IDENTICAL] +=
		pairs;
	for (int i = 0; outcome[i] != '\0'; i++)
		if (outcome[i] == VALUES_DIFFER[0])
			settled->modified_by_column[counts->key_count + i] += pairs;
}

static WarehouseCounts
count_outcomes(const Matching *matching)
{
	const RowSpec *spec = &matching->plan->rows;
	WarehouseCounts counts = {.settled.modified_by_column =
								  palloc0(list_length(spec->columns) * sizeof(int64)),
							  .key_count = spec->key_count};

	relayed_query(counting_sql(matching), row_of_counts(TEXTOID, COUNTED_COLUMNS), add_outcome,
				  &counts);
	return counts;
}

/* Counts with the cheapest SQL that turns out to be right, and leaves the matching at that. */
static WarehouseCounts
count_by_key(Matching *matching)
{
	Census census[2];
	WarehouseCounts counts;

	foreach_side(side)
	{
		relayed_query(census_sql(matching, side), row_of_counts(INT8OID, 2), read_census,
					  &census[side]);
		matching->allows_null_keys |= census[side].rows_with_null_key > 0;
	}
	matching->most_pairs = census[PROD].rows + census[CI].rows + 1;
	counts = count_outcomes(matching);

	/* A row that the join has matched twice is counted twice. */
	matching->allows_repeated_keys =
		counts.settled.nonunique_keys + counts.repeated_keys_in_doubt > 0;
	foreach_side(side)
		matching->allows_repeated_keys |=
			counts.settled.rows[side] + counts.rows_in_doubt[side] != census[side].rows;
	return matching->allows_repeated_keys ? count_outcomes(matching) : counts;
}

/* A ValueReader that stores a row of fetching_sql. */
static void
store_row(StringInfo value, void *argument)
{
	Fetched *fetched = argument;
	Side side = pq_getmsgbyte(value) == PROD ? PROD : CI;
	MemoryContext caller = MemoryContextSwitchTo(fetched->scratch);

	tuplestore_puttupleslot(fetched->stores[side], unpack_row(fetched->unpackers[side], value));
	fetched->rows[side]++;
	MemoryContextSwitchTo(caller);
	MemoryContextReset(fetched->scratch);
}

/* Makes a side of the request read what was fetched for it. */
static DiffQuery
query_of_fetched(const DiffPlan *plan, const Fetched *fetched, Side side)
{
	QueryEnvironment *environment = create_queryEnv();

	register_ENR(environment, named_rows("fetched", plan->readings[side]->shown,
										 fetched->stores[side], fetched->rows[side]));
	return (DiffQuery){"SELECT * FROM fetched", environment,
					   plan->columns->sources[side]->name};
}

/* Fetches the rows of fetching_sql, and compares them.  It gives samples only if some are
 * wanted. */
static DiffCounts
compare_fetched(const Matching *matching, int64 sample)
{
	const DiffPlan *plan = matching->plan;
	DiffRequest request = {.key = plan->request.key,
						   .tolerance = plan->request.tolerance,
						   .absolute_tolerance = plan->request.absolute_tolerance,
						   .uses_active_snapshot = true,
						   .is_fetched = true,
						   .sample = sample,
						   .wants_whole_values = plan->request.wants_whole_values,
						   .read_row = plan->request.read_row,
						   .argument = plan->request.argument};
	Fetched fetched = {.scratch = AllocSetContextCreate(CurrentMemoryContext, "dbt_state row",
														ALLOCSET_DEFAULT_SIZES)};
	const DiffPlan *local;
	DiffCounts counts;

	foreach_side(side)
	{
		fetched.unpackers[side] = unpacker_create(plan->readings[side]->shown);
		fetched.stores[side] = tuplestore_begin_heap(false, false, MIN_DIFF_MEMORY_KB);
	}
	relay_query(fetching_sql(matching, sample > 0 ? Max(sample, FEWEST_KEYS_TO_SAMPLE) : 0),
				store_row, &fetched);
	foreach_side(side)
		request.queries[side] = query_of_fetched(plan, &fetched, side);
	local = diff_plan(&request);
	counts = compare_all_rows(local);
	diff_end(local);

	foreach_side(side)
		tuplestore_end(fetched.stores[side]);
	MemoryContextDelete(fetched.scratch);
	return counts;
}

static void
add_counts(DiffCounts *total, const DiffCounts *more, int column_count)
{
	foreach_side(side)
		total->rows[side] += more->rows[side];
	for (int status = 0; status <= ROW_IDENTICAL; status++)
		total->rows_by_status[status] += more->rows_by_status[status];
	total->nonunique_keys += more->nonunique_keys;
	for (int i = 0; i < column_count; i++)
		total->modified_by_column[i] += more->modified_by_column[i];
}

bool
compare_in_warehouse(const DiffPlan *plan, DiffCounts *counts)
{
	Matching matching = matching_begin(plan);
	WarehouseCounts there;
	int64 identical;

	if (plan->rows.columns == NIL || !has_exact_forms(&matching, plan->rows.key_count))
		return false;
	there = plan->rows.key_count > 0 ? count_by_key(&matching) : count_outcomes(&matching);
	*counts = there.settled;
	if (there.rows_in_doubt[PROD] + there.rows_in_doubt[CI] > 0)
	{
		DiffCounts here = compare_fetched(&matching, 0);

		foreach_side(side)
			if (here.rows[side] != there.rows_in_doubt[side])
				return false;
		add_counts(counts, &here, list_length(plan->rows.columns));
	}

	identical = counts->rows_by_status[ROW_IDENTICAL];
	if (plan->request.sample > 0 && Max(counts->rows[PROD], counts->rows[CI]) > identical)
		compare_fetched(&matching, plan->request.sample);
	return true;
}
