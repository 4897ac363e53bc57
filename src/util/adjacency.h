/*
 * adjacency.h
 *		The edges of a directed graph over dense integer ids.
 */
#ifndef DBT_STATE_ADJACENCY_H
#define DBT_STATE_ADJACENCY_H

#include "nodes/pg_list.h"

/*
 * The vertices are numbered from 0.  The neighbors of v are targets[starts[v]] up to, but not
 * including, targets[starts[v + 1]].
 */
typedef struct Adjacency
{
	int *starts;
	int *targets;
} Adjacency;

/*
 * Takes two integer lists of one length: edge i runs from sources[i] to targets[i].  Each
 * vertex keeps its neighbors in that order, with any repeats.
 */
extern Adjacency adjacency_build(int vertex_count, const List *sources, const List *targets);

/* Declares "neighbor" as a pointer to each neighbor's number in turn. */
#define foreach_neighbor(neighbor, adjacency, vertex) \
	for (const int *neighbor = (adjacency)->targets + (adjacency)->starts[vertex], \
				   *neighbor##_end = (adjacency)->targets + (adjacency)->starts[(vertex) + 1]; \
		 neighbor < neighbor##_end; neighbor++)

/*
 * Sets reached[] for the vertices in the integer list, and for all that they lead to.  It does
 * not go on from a vertex that was set before.  The list is consumed.
 */
extern void adjacency_spread(const Adjacency *adjacency, List *pending, bool *reached);

#endif
