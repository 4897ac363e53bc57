/*
 * evaluate.h
 *		From a selector to the nodes that it selects.
 */
#ifndef DBT_STATE_EVALUATE_H
#define DBT_STATE_EVALUATE_H

#include "select/graph.h"
#include "select/scope.h"

typedef struct Selection
{
	Scope *scope;
	Graph graph;
	NodeSet set;
	List *nodes; /* DbtNodes, in the order of their ids */
} Selection;

/*
 * The two texts are as dbt's --select and --exclude take them, and each may be NULL. Raises on
 * a bad selector.  The scope keeps what it works out in the current memory context.
 */
extern Selection select_nodes(Scope *scope, const char *select, const char *exclude);

#endif
