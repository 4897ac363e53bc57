/*
 * graph.c
 *		The dependencies between nodes, and the graph operators.
 */
#include "postgres.h"

#include "select/graph.h"
#include "select/selector.h"
#include "util/alloc.h"

/* From depends_on, because some manifests leave nodes out of child_map. */
Graph
graph_build(const Manifest *manifest)
{
	List *children = NIL;
	List *parents = NIL;
	Graph graph = {.manifest = manifest};

	foreach_dbt_node(node, manifest, NK_ANY)
	{
		foreach_json(id, node_parent_ids(node))
		{
			int parent = strmap_get(manifest->node_indexes, json_str(id.value));

			if (parent == NOT_FOUND)
				continue;
			children = lappend_int(children, node->index);
			parents = lappend_int(parents, parent);
		}
	}
	graph.parents = adjacency_build(manifest->node_count, children, parents);
	graph.children = adjacency_build(manifest->node_count, parents, children);
	list_free(children);
	list_free(parents);
	return graph;
}

/* A node that the walk starts from, and the round in which it joins. */
typedef struct Start
{
	int round;
	int index;
} Start;

static int
compare_starts(const void *a, const void *b)
{
	const Start *first = a;
	const Start *second = b;

	CHECK_FOR_INTERRUPTS();
	return first->round != second->round ? first->round - second->round :
										   first->index - second->index;
}

/*
 * Fills in the starts by round, and returns their number.  A limit counts edges from each node
 * of the set.  Without one, a node that is itself some way from a match joins that much later,
 * and so every depth comes out least.
 */
static int
list_starts(NodeSet from, bool is_limited, Start *starts)
{
	int count = 0;

	for (int i = 0; i < from.size; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (node_set_has(from, i))
			starts[count++] = (Start){is_limited ? 0 : from.marks[i].depth, i};
	}
	qsort(starts, count, sizeof(Start), compare_starts);
	return count;
}

/* Breadth first, so that neither a cycle nor a long chain troubles it. */
NodeSet
graph_walk(const Graph *graph, NodeSet from, SelectedAs direction, int max_edges)
{
	const Adjacency *edges = direction == AS_DOWNSTREAM ? &graph->children : &graph->parents;
	NodeSet reached = node_set_create(graph->manifest);
	Start *starts = alloc_array(Start, from.size);
	const Start *starts_end = starts + list_starts(from, max_edges != UNLIMITED_DEPTH, starts);
	int *queue = alloc_array(int, from.size);
	int head = 0;
	int tail = 0;

	Assert(direction == AS_DOWNSTREAM || direction == AS_UPSTREAM);
	Assert(max_edges > 0);

	for (int round = 0; round < max_edges && (head < tail || starts < starts_end); round++)
	{
		for (; starts < starts_end && starts->round == round; starts++)
		{
			CHECK_FOR_INTERRUPTS();
			if (!node_set_has(reached, starts->index))
				queue[tail++] = starts->index;
			node_set_add(reached, starts->index, from.marks[starts->index]);
		}
		for (int round_end = tail; head < round_end; head++)
		{
			Mark mark = mark_beyond(reached.marks[queue[head]], SELECTED, direction);

			foreach_neighbor(next, edges, queue[head])
			{
				CHECK_FOR_INTERRUPTS();
				if (node_set_has(reached, *next) || !graph->manifest->nodes[*next].enabled)
					continue;
				reached.marks[*next] = mark;
				queue[tail++] = *next;
			}
		}
	}
	return reached;
}
