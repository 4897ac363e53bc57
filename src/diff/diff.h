/*
 * diff.h
 *		Comparing the rows of two relations.
 */
#ifndef DBT_STATE_DIFF_H
#define DBT_STATE_DIFF_H

#include "diff/job.h"
#include "diff/sorter.h"
#include "diff/window.h"
#include "util/json.h"

extern const char *const row_status_names[];

typedef struct DiffRow
{
	RowStatus status;
	Json key;
	List *changed_columns; /* C strings */
	Json rows[2];		   /* missing on the side that lacks it */
} DiffRow;

typedef struct DiffRequest
{
	Oid relids[2];
	Oid extension_schema;

	/* Each may be NULL. */
	const StrArray *key;
	const StrArray *columns;
	const StrArray *exclude_columns;
	const char *event_time;

	float8 tolerance;
	Span given;
	bool count_outside;

	/* What excuses rows that the window leaves out, beside the given bounds. */
	bool overlap_is_asked;		 /* excuses prod's rows from before ci's earliest */
	bool later_rows_are_suspect; /* a fresher source does not explain ci's later rows */

	/* Gets up to "sample" rows of each status, in memory that is reset after each. */
	int64 sample;
	void (*read_row)(const DiffRow *row, void *argument);
	void *argument;
} DiffRequest;

typedef enum DiffStatus
{
	DIFF_IDENTICAL,
	DIFF_DIFFERENT,
	DIFF_NO_OVERLAP,
	DIFF_CI_BEHIND,
	DIFF_ROWS_LEFT_OUT
} DiffStatus;

extern const char *const diff_status_names[];

typedef struct DiffSummary
{
	DiffStatus status;
	int64 rows[2];
	int64 rows_by_status[ROW_IDENTICAL + 1];
	int64 nonunique_keys;

	const Columns *columns;
	int64 *modified_by_column; /* as columns->compared */

	Window window;
	bool has_outside_counts;
	int64 outside[2];
	int64 unexcused[2]; /* of the rows outside the window; always counted */

	/* A policy may keep rows of this side, or of a table beneath it, from the caller. */
	bool row_security_hides[2];
} DiffSummary;

extern DiffSummary diff_relations(const DiffRequest *request);

/* With the true extents of both sides. */
extern Window diff_overlap(const Oid relids[2], const char *event_time);

/* The names of the chosen columns that changed in this way, as C strings. */
extern List *columns_with_change(const DiffSummary *summary, ColumnChange change);

/* The columns of dbt_state_diff_summary that follow its status. */
#define SUMMARY_COLUMN_COUNT 15
extern void row_add_summary(Row *row, const DiffSummary *summary);

extern void check_given_span(Span given);

#endif
