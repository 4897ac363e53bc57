/*
 * graph.h
 *		The dependencies between nodes, and the graph operators.
 */
#ifndef DBT_STATE_GRAPH_H
#define DBT_STATE_GRAPH_H

#include "select/node_set.h"
#include "util/adjacency.h"

/* Edges to a disabled node are here, but no walk follows them. */
typedef struct Graph
{
	const Manifest *manifest;
	Adjacency parents;
	Adjacency children;
} Graph;

extern Graph graph_build(const Manifest *manifest);

/*
 * A new set: the selected nodes, and those within max_edges of one, which is at least 1. The
 * direction is AS_DOWNSTREAM or AS_UPSTREAM.
 */
extern NodeSet graph_walk(const Graph *graph, NodeSet from, SelectedAs direction,
						  int max_edges);

#endif
