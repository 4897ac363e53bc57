/*
 * plan.h
 *		From a request to all that is decided before rows are compared.
 */
#ifndef DBT_STATE_DIFF_PLAN_H
#define DBT_STATE_DIFF_PLAN_H

#include "diff/plan/request.h"
#include "diff/plan/window.h"
#include "diff/read/reading.h"

/* What will be compared, and how it will be read.  It does not change once it is made. */
typedef struct DiffPlan
{
	DiffRequest request;
	const Columns *columns;
	Window window;

	RowSpec rows;				 /* the compared columns, in the window */
	const Tolerance *tolerances; /* by compared column */
	const Reading *readings[2];

	List *borrowed_zones; /* remote connections whose time zone diff_end puts back */
} DiffPlan;

/*
 * Locks both sides, pushes a snapshot unless the request brings one, finds the window, and
 * chooses how each side is read.  Plans must end in the reverse of the order in which they
 * began; after an error, the rollback ends them.
 */
extern const DiffPlan *diff_plan(const DiffRequest *request);

/*
 * Runs "SELECT outputs FROM side WHERE it is in the window, tail", such as "GROUP BY 1".  The
 * tail may be NULL, and may begin with AND.  Names resolve by the caller's search_path.
 */
extern void diff_query_side(const DiffPlan *plan, Side side, const char *outputs,
							const char *tail, RowReader reader, void *argument);

/*
 * Pops the plan's snapshot.  Trust nothing that was read until this has returned: it raises a
 * serialization failure if a function or another server has met a table that was too new.
 */
extern void diff_end(const DiffPlan *plan);

/*
 * Finds only the window of two relations, with the true extents of both.  It takes its own
 * locks and snapshot, and needs no plan.
 */
extern Window diff_overlap(const Oid relids[2], const char *event_time);

/* Raises if since is later than until. */
extern void check_given_span(Span given);

#endif
