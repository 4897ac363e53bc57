/*
 * topological_order.h
 *		The vertices of a directed graph, each after those that lead to it.
 */
#ifndef DBT_STATE_TOPOLOGICAL_ORDER_H
#define DBT_STATE_TOPOLOGICAL_ORDER_H

#include "util/adjacency.h"

/*
 * Returns a new array with every vertex once.  Those on a cycle, or behind one, come last, in
 * the order of their numbers.
 */
extern int *topological_order(const Adjacency *successors, int vertex_count);

#endif
