/*
 * checksums.c
 *		Settling most rows by sums that other servers compute.
 *
 * Rows fall into buckets by the hash of their key.  Each side gives the number of rows and the
 * sum of their hashes for each bucket.  A bucket on which the sides agree holds only identical
 * rows.  The others are split and summed again, until their rows are few enough to fetch.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "diff/run/checksums.h"
#include "diff/run/gucs.h"

/* A bucket costs 16 bytes on the wire for each site, so several sites start coarse. */
#define FIRST_BITS_FOR_ONE_SITE 14
#define FIRST_BITS_FOR_MORE_SITES 11

/* A further round reads both sides again, so it must save enough. */
#define SHARE_THAT_IS_JUST_FETCHED 0.0075
#define FEWEST_ROWS_PER_BUCKET 8
#define FEWEST_SPLIT_BITS 2

/* What the rounds so far have settled, and what they have left. */
typedef struct Narrowing
{
	RowSpec unsettled; /* its buckets are those on which the sides disagree */
	int64 unsettled_rows[2];
	int64 identical; /* the rows of one side in all other buckets */
} Narrowing;

/*
 * Returns the sums of a whole side, from here and from its sites, laid out as by
 * add_bucket_sums.
 */
static BucketSum *
sum_side(const Reading *reading, const RowSpec *rows, int split_bits)
{
	int count = rows->buckets->count << split_bits;
	BucketSum *sums = palloc0(count * sizeof(BucketSum));
	ListCell *cell;

	if (reading->method != READ_ON_SITES)
		add_bucket_sums(reading, rows, split_bits, sums);
	else if (reading->tables != NIL)
		add_bucket_sums(reading_of_local_part(reading), rows, split_bits, sums);
	foreach(cell, ask_sites(reading->sites, "dbt_state_bucket_sums", rows,
							psprintf(", %d", split_bits)))
	{
		add_bucket_sums_from_text(sums, count, str_from(lfirst(cell)));
		pfree(lfirst(cell));
	}
	return sums;
}

/*
 * Splits each unsettled bucket by this many bits, and settles those on which the sides agree.
 */
static void
run_round(const DiffPlan *plan, Narrowing *state, int split_bits)
{
	const BucketSet *before = state->unsettled.buckets;
	int count = before->count << split_bits;
	uint32 *numbers = palloc(count * sizeof(uint32));
	int unsettled_count = 0;
	BucketSum *sums[2];

	foreach_side(side)
	{
		sums[side] = sum_side(plan->readings[side], &state->unsettled, split_bits);
		state->unsettled_rows[side] = 0;
	}
	for (int i = 0; i < count; i++)
	{
		uint32 further_bits = i & ((1U << split_bits) - 1);

		if (sums[PROD][i].rows == sums[CI][i].rows &&
			sums[PROD][i].hashes == sums[CI][i].hashes)
		{
			state->identical += (int64) sums[PROD][i].rows;
			continue;
		}
		numbers[unsettled_count++] =
			further_bits << before->bits | before->numbers[i >> split_bits];
		foreach_side(side)
			state->unsettled_rows[side] += (int64) sums[side][i].rows;
	}
	state->unsettled.buckets = bucket_set(before->bits + split_bits, numbers, unsettled_count);
	foreach_side(side)
		pfree(sums[side]);
}

static int
site_count(const DiffPlan *plan)
{
	return list_length(plan->readings[PROD]->sites) + list_length(plan->readings[CI]->sites);
}

/*
 * By how many bits the next round should split the buckets.  0 if another round would not pay.
 */
static int
next_split_bits(const DiffPlan *plan, const Narrowing *state)
{
	const BucketSet *buckets = state->unsettled.buckets;
	int64 rows = Max(state->unsettled_rows[PROD], state->unsettled_rows[CI]);
	int64 affordable =
		Min(MAX_BUCKETS, (int64) diff_memory_kb * 1024 / (8 * (int64) sizeof(BucketSum)));
	int64 wanted = Min(rows / FEWEST_ROWS_PER_BUCKET / Max(site_count(plan), 1), affordable);
	int bits;

	if ((double) rows <= SHARE_THAT_IS_JUST_FETCHED * (double) (rows + state->identical) ||
		wanted < buckets->count)
		return 0;
	bits = Min(pg_leftmost_one_pos64(wanted / buckets->count), MAX_BUCKET_BITS - buckets->bits);
	return bits < FEWEST_SPLIT_BITS ? 0 : bits;
}

/* Has each table count its own repeated keys, so the reading must keep keys together. */
static int64
repeated_keys_on_sites(const Reading *reading, const RowSpec *settled)
{
	RowSpec keys = rowspec_of_keys(settled);
	int64 count = reading->tables != NIL ?
					  count_repeated_keys(reading_of_local_part(reading), settled) :
					  0;
	ListCell *cell;

	foreach(cell, ask_sites(reading->sites, "dbt_state_repeated_keys", &keys, ""))
		count += DatumGetInt64(DirectFunctionCall1(int8in, CStringGetDatum(lfirst(cell))));
	return count;
}

/*
 * Counts the keys that repeat among the settled rows.  Those are the same on both sides, so it
 * asks the side for which that is cheapest.
 */
static int64
repeated_keys_in(const DiffPlan *plan, const RowSpec *settled)
{
	const Reading *const *readings = plan->readings;

	foreach_side(side)
		if (readings[side]->method == READ_BY_BLOCKS)
			return count_repeated_keys(readings[side], settled);
	foreach_side(side)
		if (readings[side]->method == READ_ON_SITES && readings[side]->keeps_keys_together)
			return repeated_keys_on_sites(readings[side], settled);
	return count_repeated_keys(
		reading_by_query(readings[readings[CI]->method == READ_BY_QUERY ? CI : PROD]), settled);
}

bool
compare_by_checksums(const DiffPlan *plan, DiffCounts *counts)
{
	Narrowing state = {.unsettled = plan->rows};
	int split_bits =
		site_count(plan) == 1 ? FIRST_BITS_FOR_ONE_SITE : FIRST_BITS_FOR_MORE_SITES;
	RowSpec settled;

	state.unsettled.buckets = every_bucket();
	for (; split_bits > 0; split_bits = next_split_bits(plan, &state))
		run_round(plan, &state, split_bits);

	/* If most rows have to cross anyway, one plain query fetches them faster. */
	if (Max(state.unsettled_rows[PROD], state.unsettled_rows[CI]) > state.identical)
		return false;

	*counts = (DiffCounts){.modified_by_column =
							   palloc0(list_length(plan->rows.columns) * sizeof(int64))};
	if (state.unsettled.buckets->count > 0 &&
		!compare_rows(plan,
					  &(Pass){{plan->readings[PROD], plan->readings[CI]}, state.unsettled},
					  state.unsettled_rows, counts))
		return false;
	elog(DEBUG1, "remote checksums settled " INT64_FORMAT " rows of each side",
		 state.identical);

	foreach_side(side)
		counts->rows[side] += state.identical;
	counts->rows_by_status[ROW_IDENTICAL] += state.identical;

	/* Equal sums do not tell whether keys repeat among the settled rows. */
	settled = state.unsettled;
	settled.skips_buckets = true;
	if (state.identical > 1)
		counts->nonunique_keys += repeated_keys_in(plan, &settled);
	return true;
}
