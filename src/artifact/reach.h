/*
 * reach.h
 *		Which of some wanted vertices of a graph can be reached from others.
 */
#ifndef DBT_STATE_REACH_H
#define DBT_STATE_REACH_H

#include "util/adjacency.h"

typedef struct Reach Reach;

/*
 * Prepares the questions below, in time that is in proportion to the size of the graph,
 * whatever its cycles.  The result keeps no pointer to the arguments.
 */
extern Reach *reach_build(const Adjacency *graph, int vertex_count, const bool *is_wanted);

/* Is the vertex wanted, or does it lead to one that is? */
extern bool leads_to_wanted(const Reach *reach, int vertex);

/*
 * Lists the wanted vertices that those in the integer list are or lead to, each once.  A long
 * path or cycle of other vertices on the way costs nothing.
 */
extern List *wanted_from(const Reach *reach, const List *vertices);

#endif
