/*
 * topological_order.c
 *		The vertices of a directed graph, each after those that lead to it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "util/alloc.h"
#include "util/topological_order.h"

int *
topological_order(const Adjacency *successors, int vertex_count)
{
	int *order = alloc_array(int, vertex_count);
	int *waits_for = alloc_array(int, vertex_count);
	int count = 0;

	for (int vertex = 0; vertex < vertex_count; vertex++)
	{
		CHECK_FOR_INTERRUPTS();
		foreach_neighbor(next, successors, vertex)
			waits_for[*next]++;
	}
	for (int vertex = 0; vertex < vertex_count; vertex++)
		if (waits_for[vertex] == 0)
			order[count++] = vertex;
	for (int done = 0; done < count; done++)
	{
		CHECK_FOR_INTERRUPTS();
		foreach_neighbor(next, successors, order[done])
			if (--waits_for[*next] == 0)
				order[count++] = *next;
	}
	for (int vertex = 0; vertex < vertex_count; vertex++)
		if (waits_for[vertex] > 0)
			order[count++] = vertex;

	Assert(count == vertex_count);
	pfree(waits_for);
	return order;
}
