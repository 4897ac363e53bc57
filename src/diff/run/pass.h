/*
 * pass.h
 *		One pass over the rows: to compare them, to sum them, or to list them.
 */
#ifndef DBT_STATE_DIFF_PASS_H
#define DBT_STATE_DIFF_PASS_H

#include "diff/plan/plan.h"

typedef struct Counts
{
	int64 rows[2];
	int64 rows_by_status[ROW_IDENTICAL + 1];
	int64 nonunique_keys;
	int64 *modified_by_column;
} Counts;

/* What a pass reads.  A side that is read on sites needs buckets in the spec. */
typedef struct Pass
{
	const Reading *readings[2]; /* NULL for a side with no rows */
	RowSpec rows;
} Pass;

/*
 * Pairs the rows, and gives the request's reader its samples.  If "expected" is not NULL and
 * the sides turn out not to have these numbers of rows, it stops before that and returns false.
 */
extern bool compare_rows(const DiffPlan *plan, const Pass *pass, const int64 expected[2],
						 Counts *counts);

/* The same for all the rows of the plan, which are fetched if they are on sites. */
extern Counts compare_all_rows(const DiffPlan *plan);

/* The others take one side, and all of it must be local or in the spec's buckets. */
extern int64 count_repeated_keys(const Reading *reading, const RowSpec *rows);

/*
 * Splits each of the spec's buckets by "split_bits" more bits of the hash, and adds each row to
 * the sum at (the bucket's index << split_bits | those bits).
 */
extern void add_bucket_sums(const Reading *reading, const RowSpec *rows, int split_bits,
							BucketSum *sums);

/* Gets the shown columns of a row, in memory that is reset after it. */
typedef void (*ValuesReader)(const Datum *values, const bool *nulls, void *argument);

extern void list_rows(const Reading *reading, const RowSpec *rows, ValuesReader reader,
					  void *argument);

#endif
