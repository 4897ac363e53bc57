/*
 * shards.h
 *		Comparing co-located tables of Citus shard by shard, on its workers.
 */
#ifndef DBT_STATE_DIFF_SHARDS_H
#define DBT_STATE_DIFF_SHARDS_H

#include "diff/pair/sorter.h"
#include "diff/run/pass.h"

/* Does each key lie in one pair of shards on one node, and is the sample small enough to send?
 */
extern bool can_compare_shards(const DiffPlan *plan);

extern Counts compare_shards(const DiffPlan *plan);

/* The sum of the comparisons of several pairs of shards, with the first samples of all. */
typedef struct ShardTotals
{
	Counts counts;
	int column_count;
	Sorter *samples[DIFFERENCE_STATUSES];
} ShardTotals;

/*
 * For a worker: what the coordinator asks of each pair, less the relations.  Its samples go to
 * the totals, which this begins.
 */
extern DiffRequest shard_request_from_json(Json message, ShardTotals *totals);
extern void add_shard_counts(ShardTotals *totals, const Counts *counts);

/* Ends the totals. */
extern Json shard_totals_to_json(ShardTotals *totals);

#endif
