/*
 * window.h
 *		The span of event times that both sides cover.
 */
#ifndef DBT_STATE_DIFF_WINDOW_H
#define DBT_STATE_DIFF_WINDOW_H

#include "diff/plan/columns.h"
#include "diff/read/span.h"

typedef enum WindowNeeds
{
	NEEDS_WINDOW, /* reads as little as it can outside the window */
	NEEDS_EXTENTS,
	NEEDS_ROW_COUNTS
} WindowNeeds;

typedef struct Window
{
	const Column *event_time; /* NULL if there is none */
	Span span;				  /* not bounded if the sides are disjoint */
	bool is_disjoint;
	bool misses_all_times; /* there are event times, and none is in the span */
	bool ci_is_behind;	   /* the span ends with ci, although prod goes on */

	/*
	 * The first and last event time of each side, not set if it has none.  For NEEDS_WINDOW, an
	 * end that lies outside the span is only some time beyond it.
	 */
	Span extents[2];
	int64 total_rows[2]; /* for NEEDS_ROW_COUNTS */
} Window;

extern const Column *require_event_time(const Columns *columns, Str name);

/* Reads both sides.  The ends that "given" sets replace those of the overlap. */
extern Window window_find(const Columns *columns, const Column *event_time, Span given,
						  WindowNeeds needs);

extern bool window_leaves_out(const Window *window, Side side);

/* Why rows may lie outside the window without casting doubt on the result. */
typedef struct Excuses
{
	Span given;
	bool older_prod_rows;
	bool fresher_ci_rows; /* up to the present */
} Excuses;

/* Reads the side only if its extent leaves room for such rows. */
extern int64 count_unexcused(const Window *window, const Source *source, Side side,
							 Excuses excuses);

#endif
