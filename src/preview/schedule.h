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

	/* The SQL of some node can tell in which order its inputs' rows come. */
	bool order_matters;
} Schedule;

/* "wanted" holds DbtNodes of pr.  may_differ says, by index, which nodes count as affected. */
extern Schedule schedule_preview(Impact *impact, const List *wanted, const bool *may_differ);

#endif
