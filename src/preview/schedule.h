/*
 * schedule.h
 *		Which nodes a preview may have to run, and in which order.
 */
#ifndef DBT_STATE_PREVIEW_SCHEDULE_H
#define DBT_STATE_PREVIEW_SCHEDULE_H

#include "impact/impact.h"
#include "util/adjacency.h"

/* The arrays go by the index of a pr node. */
typedef struct Schedule
{
	/* The wanted nodes and the affected ones above them, each after its inputs. */
	List *nodes;

	/* The affected nodes that either version of a node reads, with or without ref(). */
	Adjacency inputs;

	/* The DbtNodes whose results can be freed after this node.  It may be one of them. */
	List **last_read_by;

	/* Which nodes count as affected. */
	const bool *may_differ;

	/* The SQL of an affected node below it, wanted or not, can tell the order of rows. */
	const bool *order_matters;
} Schedule;

/* The lists hold DbtNodes of pr.  The distrusted count as affected, whatever the analysis says.
 */
extern Schedule schedule_preview(Impact *impact, const List *wanted, const List *distrusted);

#endif
