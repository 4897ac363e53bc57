/*
 * pass.h
 *		One pass over the rows: to compare, sum, total or list them.
 */
#ifndef DBT_STATE_DIFF_PASS_H
#define DBT_STATE_DIFF_PASS_H

#include "diff/plan/plan.h"
#include "diff/run/totals.h"

/* What pairing the rows has found.  The fields are as in DiffSummary. */
typedef struct DiffCounts
{
	int64 rows[2];
	int64 rows_by_status[ROW_IDENTICAL + 1];
	int64 nonunique_keys;
	int64 *modified_by_column;
} DiffCounts;

/* What a pass reads.  A side that is read on sites needs buckets in the spec. */
typedef struct Pass
{
	const Reading *readings[2]; /* NULL for a side with no rows */
	RowSpec rows;
} Pass;

/*
 * Pairs the pass's rows, sets the counts, and gives the request's reader its samples.  If
 * "expected" is not NULL and the sides turn out to have other numbers of rows, it returns false
 * before it pairs any.
 */
extern bool compare_rows(const DiffPlan *plan, const Pass *pass, const int64 expected[2],
						 DiffCounts *counts);

/* The same for all the rows of the plan, which are fetched if they are on sites. */
extern DiffCounts compare_all_rows(const DiffPlan *plan);

/* Counts the keys that one side has more than once.  The side must not be read on sites. */
extern int64 count_repeated_keys(const Reading *reading, const RowSpec *rows);

/*
 * Adds the rows of one side, which must not be read on sites, to the sums.  Each of the spec's
 * buckets is split by "split_bits" more bits of the hash, and a row goes to the sum at (the
 * bucket's index << split_bits | those bits).
 */
extern void add_bucket_sums(const Reading *reading, const RowSpec *rows, int split_bits,
							BucketSum *sums);

/*
 * Adds the rows of both sides to their Totals, which go by Side and by the place in "columns".
 * Those are some of the plan's compared Columns.  Returns false unless both are read by blocks.
 */
extern bool add_totals(const DiffPlan *plan, const List *columns, Totals *totals[2]);

/* Gets the shown columns of a row, in memory that is reset after it. */
typedef void (*ValuesReader)(const Datum *values, const bool *nulls, void *argument);

/*
 * Passes the rows of one side that the spec takes to the reader, in no order.  The side must
 * not be read on sites.
 */
extern void list_rows(const Reading *reading, const RowSpec *rows, ValuesReader reader,
					  void *argument);

#endif
