/*
 * indirect.c
 *		Indirect selection: the tests that come along with selected nodes.
 *
 * An eager test needs one selected parent, and a cautious one needs them all.
 * For a buildable one, the ancestors of selected nodes will do as well.
 */
#include "postgres.h"

#include "select/indirect.h"

/* Is each parent of the test in the set, or of a kind that is always available? */
static bool
has_all_parents(const Graph *graph, const DbtNode *test, NodeSet available,
				NodeKinds also_available)
{
	foreach_neighbor(parent, &graph->parents, test->index)
	{
		CHECK_FOR_INTERRUPTS();
		if (!node_set_has(available, *parent) &&
			!(graph->manifest->nodes[*parent].kind & also_available))
			return false;
	}
	return true;
}

/* Selects the pending tests of these kinds that have the parents which the mode asks for. */
static void
select_pending(const Graph *graph, NodeSet set, IndirectMode mode, NodeKinds tests,
			   NodeKinds also_available)
{
	NodeSet available =
		mode == INDIRECT_BUILDABLE ? graph_walk(graph, set, AS_UPSTREAM, UNLIMITED_DEPTH) : set;

	foreach_dbt_node(test, graph->manifest, tests)
		if (set.marks[test->index].membership == PENDING_TEST &&
			(mode == INDIRECT_EAGER || has_all_parents(graph, test, available, also_available)))
			set.marks[test->index].membership = SELECTED;
}

void
add_tests(const Graph *graph, NodeSet set, IndirectMode mode)
{
	if (mode == INDIRECT_EMPTY)
		return;

	for (int parent = 0; parent < set.size; parent++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!node_set_has(set, parent))
			continue;
		foreach_neighbor(child, &graph->children, parent)
		{
			CHECK_FOR_INTERRUPTS();
			if (graph->manifest->nodes[*child].kind & NK_TEST)
				node_set_add(set, *child,
							 mark_beyond(set.marks[parent], PENDING_TEST, AS_TEST));
		}
	}

	/* Only here does dbt take every source for buildable. */
	select_pending(graph, set, mode, NK_TEST, mode == INDIRECT_BUILDABLE ? NK_SOURCE : 0);
}

void
settle_tests(const Graph *graph, NodeSet set, IndirectMode mode)
{
	if (mode == INDIRECT_CAUTIOUS || mode == INDIRECT_BUILDABLE)
		select_pending(graph, set, mode, NK_DATA_TEST, 0);
}
