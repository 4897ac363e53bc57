/*
 * window.h
 *		The span of event times that both sides cover.
 */
#ifndef DBT_STATE_DIFF_WINDOW_H
#define DBT_STATE_DIFF_WINDOW_H

#include "diff/plan/columns.h"
#include "diff/read/span.h"

/* How much window_find has to find out.  Each includes those before it. */
typedef enum WindowNeeds
{
	NEEDS_WINDOW,	 /* reads as little as it can outside the window */
	NEEDS_EXTENTS,	 /* the true first and last time of each side */
	NEEDS_ROW_COUNTS /* the number of rows of each side */
} WindowNeeds;

typedef struct Window
{
	const Column *event_time; /* NULL if there is none */
	Span span;				  /* not bounded if the sides are disjoint */
	bool is_disjoint;		  /* the span would end before it starts, so it holds no time */
	bool misses_all_times;	  /* there are event times, and none is in the span */
	bool ci_is_behind;		  /* the span ends with ci, although prod goes on */

	/*
	 * The first and last event time of each side, not set if it has none.  For NEEDS_WINDOW, an
	 * end that lies outside the span is only some time beyond it.
	 */
	Span extents[2];
	int64 total_rows[2]; /* for NEEDS_ROW_COUNTS */
} Window;

/* As require_shared_column, and it also raises unless both sides have a date or a timestamp. */
extern const Column *require_event_time(const Columns *columns, Str name);

/*
 * Reads both sides, in the active snapshot, to find the overlap of their event times.  The ends
 * that "given" sets replace those of the overlap.  There is no overlap to limit the window if a
 * side has no event times.
 */
extern Window window_find(const Columns *columns, const Column *event_time, Span given,
						  WindowNeeds needs);

/* Does the side have an event time outside the window? */
extern bool window_leaves_out(const Window *window, Side side);

/* Why rows may lie outside the window without casting doubt on the result. */
typedef struct Excuses
{
	Span given;			  /* the caller's since and until excuse whatever lies beyond them */
	bool older_prod_rows; /* those from before ci's earliest */
	bool fresher_ci_rows; /* those from after prod's latest, up to the present */
} Excuses;

/*
 * Counts the side's rows that lie before or after all of the other side's, and have none of the
 * excuses.  It reads the side only if its extent leaves room for such rows.
 */
extern int64 count_unexcused(const Window *window, const Source *source, Side side,
							 Excuses excuses);

#endif
