/*
 * diff.h
 *		Comparing the rows of two relations or queries: from a request to a plan to a summary.
 */
#ifndef DBT_STATE_DIFF_DIFF_H
#define DBT_STATE_DIFF_DIFF_H

#include "diff/pair/sorter.h"
#include "diff/plan/plan.h"

extern const char *const row_status_names[];

typedef enum DiffStatus
{
	DIFF_IDENTICAL,
	DIFF_DIFFERENT,
	DIFF_NO_OVERLAP,   /* there are event times, and the window holds none of them */
	DIFF_CI_BEHIND,	   /* identical in the window, but prod has later rows than ci */
	DIFF_ROWS_LEFT_OUT /* identical in the window, but nothing excuses some rows outside it */
} DiffStatus;

extern const char *const diff_status_names[];

/* The result of a comparison.  It stays valid after its plan has ended. */
typedef struct DiffSummary
{
	DiffStatus status;
	int64 rows[2]; /* that were compared, by Side */
	int64 rows_by_status[ROW_IDENTICAL + 1];
	int64 nonunique_keys; /* keys that repeat on either side */

	const Columns *columns;
	int64 *modified_by_column; /* as columns->compared */

	Window window;
	bool has_outside_counts;
	int64 outside[2];	/* rows outside the window, if has_outside_counts */
	int64 unexcused[2]; /* of the rows outside the window; always counted */

	/* A policy may keep rows of this side, or of a table beneath it, from the caller. */
	bool row_security_hides[2];

	/* The ci side is prod itself or a plain view onto it, perhaps through postgres_fdw. */
	bool is_one_relation;
} DiffSummary;

/*
 * Compares the rows of a plan that has not ended, and gives its request's reader the samples.
 * Do not trust the summary until diff_end has returned.
 */
extern DiffSummary diff_run(const DiffPlan *plan);

/* diff_plan, diff_run and diff_end in a row. */
extern DiffSummary diff_relations(const DiffRequest *request);

/* The names of the chosen columns that changed in this way, as C strings. */
extern List *columns_with_change(const DiffSummary *summary, ColumnChange change);

#endif
