/*
 * request.h
 *		What a caller asks of a comparison.
 */
#ifndef DBT_STATE_DIFF_REQUEST_H
#define DBT_STATE_DIFF_REQUEST_H

#include "utils/queryenvironment.h"

#include "diff/pair/tally.h"
#include "diff/read/span.h"

/* A row that differs between the sides. */
typedef struct DiffRow
{
	RowStatus status;
	Json key;			   /* an object of the key's columns, or of all compared ones */
	List *changed_columns; /* C strings; NIL unless the row is modified */
	Json rows[2];		   /* missing on the side that lacks it */
	Str order;			   /* rows of one status come sorted by these bytes */
} DiffRow;

/* Gets each row in memory that is reset after it. */
typedef void (*DiffRowReader)(const DiffRow *row, void *argument);

/* A side that is not a relation.  It may be run more than once. */
typedef struct DiffQuery
{
	const char *sql;			   /* one SELECT, whose columns have different names */
	QueryEnvironment *environment; /* for the named tuplestores that it reads, or NULL */
	const char *label;			   /* for messages */
} DiffQuery;

/* Start it zeroed.  What it points to must last as long as its plan. */
typedef struct DiffRequest
{
	/* Each side is a query if that has SQL, and otherwise a relation. */
	Oid relids[2];
	DiffQuery queries[2];
	const char *filters[2]; /* SQL that a row must satisfy to belong to the side, or NULL */

	/* As the arguments of dbt_state_diff.  Each may be NULL. */
	const StrArray *key;
	const StrArray *columns;
	const StrArray *exclude_columns;
	const char *event_time;

	/* As in Tolerance.  Either needs a key. */
	float8 tolerance;
	float8 absolute_tolerance;

	Span given;			/* since and until: each that is set replaces an end of the overlap */
	bool count_outside; /* count the rows outside the window too */

	/* What excuses rows that the window leaves out, beside the given bounds. */
	bool overlap_is_asked;		 /* excuses prod's rows from before ci's earliest */
	bool later_rows_are_suspect; /* a fresher source does not explain ci's later rows */

	/* If set, this is the window, and nothing is found out about the rows outside it. */
	const Span *known_window;

	/* Read in the caller's snapshot, instead of a new one that is taken after the locks. */
	bool uses_active_snapshot;

	/* On the engine: the sides are rows that have been fetched, and are not in the warehouse.
	 */
	bool is_fetched;

	/* The reader gets up to "sample" rows of each status. */
	int64 sample;
	bool wants_whole_values; /* cut long values only where the row could not hold them */
	DiffRowReader read_row;
	void *argument;
} DiffRequest;

#endif
