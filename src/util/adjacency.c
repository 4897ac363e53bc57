/*
 * adjacency.c
 *		The edges of a directed graph over dense integer ids.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "util/adjacency.h"
#include "util/alloc.h"

Adjacency
adjacency_build(int vertex_count, const List *sources, const List *targets)
{
	int edge_count = list_length(sources);
	Adjacency adjacency = {alloc_array(int, vertex_count + 1), alloc_array(int, edge_count)};

	Assert(list_length(targets) == edge_count);

	/* A counting sort: each start first marks its run's end, and moves back as that fills. */
	for (int edge = 0; edge < edge_count; edge++)
	{
		CHECK_FOR_INTERRUPTS();
		adjacency.starts[list_nth_int(sources, edge)]++;
	}
	for (int vertex = 1; vertex <= vertex_count; vertex++)
	{
		CHECK_FOR_INTERRUPTS();
		adjacency.starts[vertex] += adjacency.starts[vertex - 1];
	}
	for (int edge = edge_count - 1; edge >= 0; edge--)
	{
		int slot = --adjacency.starts[list_nth_int(sources, edge)];

		CHECK_FOR_INTERRUPTS();
		adjacency.targets[slot] = list_nth_int(targets, edge);
	}
	return adjacency;
}

void
adjacency_spread(const Adjacency *adjacency, List *pending, bool *reached)
{
	while (pending != NIL)
	{
		int vertex = llast_int(pending);

		CHECK_FOR_INTERRUPTS();
		pending = list_delete_last(pending);
		if (reached[vertex])
			continue;
		reached[vertex] = true;
		foreach_neighbor(neighbor, adjacency, vertex)
			pending = lappend_int(pending, *neighbor);
	}
}
