/*
 * shards.h
 *		Comparing co-located tables of Citus shard by shard, on its workers.
 */
#ifndef DBT_STATE_DIFF_SHARDS_H
#define DBT_STATE_DIFF_SHARDS_H

#include "diff/pair/sorter.h"
#include "diff/run/pass.h"

/*
 * Does each key lie in one pair of shards on one node, and is the sample small enough to send?
 */
extern bool can_compare_shards(const DiffPlan *plan);

/*
 * Has each worker compare its shards, adds up their counts, and gives the request's reader the
 * first samples of all.  can_compare_shards must be true.
 */
extern DiffCounts compare_shards(const DiffPlan *plan);

/* The sum of the comparisons of several pairs of shards, with the first samples of all. */
typedef struct ShardTotals
{
	DiffCounts counts;
	int column_count;
	Sorter *samples[DIFFERENCE_STATUSES];
} ShardTotals;

/*
 * For a worker: reads what the coordinator asks of each pair of shards, and begins the totals.
 * The request lacks only its relations, and its samples go to the totals.
 */
extern DiffRequest shard_request_from_json(Json message, ShardTotals *totals);

/* Adds the counts of one pair of shards, or of one worker. */
extern void add_shard_counts(ShardTotals *totals, const DiffCounts *counts);

/* A worker's answer to the coordinator.  The totals cannot be used afterwards. */
extern Json shard_totals_to_json(ShardTotals *totals);

#endif
