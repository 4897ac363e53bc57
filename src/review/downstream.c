/*
 * downstream.c
 *		The part of the graph that a review draws: the changed nodes and what lies below.
 */
#include "postgres.h"

#include "review/document.h"
#include "util/alloc.h"
#include "util/json_builder.h"

/* Mermaid refuses 500 edges, and nobody can read nearly that many. */
#define MAX_NODES 60
#define MAX_EDGES 200

/* So many exposures are drawn however far they lie from a change. */
#define MAX_FAVORED_EXPOSURES 10

#define NK_DRAWN (NK_LISTED & ~NK_TEST)

typedef struct Candidate
{
	const DbtNode *node;
	int rank; /* the lowest are drawn */
} Candidate;

static int
compare_candidates(const void *a, const void *b)
{
	const Candidate *first = a;
	const Candidate *second = b;

	CHECK_FOR_INTERRUPTS();
	return first->rank != second->rank ?
			   first->rank - second->rank :
			   str_compare(first->node->identity.unique_id, second->node->identity.unique_id);
}

/*
 * Fills "candidates" with the changed nodes and those below them, and returns their number.
 * The nearest to a change come first.  If not all can be drawn, a few exposures come before
 * them, because people look for those.
 */
static int
rank_nodes(const Graph *graph, NodeSet affected, Candidate *candidates)
{
	int count = 0;
	int exposures = 0;

	foreach_dbt_node(node, graph->manifest, NK_DRAWN)
	{
		if (node_set_has(affected, node->index))
			candidates[count++] = (Candidate){node, affected.marks[node->index].depth};
	}
	if (count > MAX_NODES)
		for (int i = 0; i < count && exposures < MAX_FAVORED_EXPOSURES; i++)
			if (candidates[i].node->kind == NK_EXPOSURE)
				candidates[i].rank = exposures++ - MAX_FAVORED_EXPOSURES; /* below any depth */
	qsort(candidates, count, sizeof(Candidate), compare_candidates);
	return count;
}

/*
 * The positions of the node's parents in the graph's "nodes".  "positions" has each drawn
 * node's position plus 1, and 0 for any other.  "edges" also counts those that are left out.
 */
static Json
drawn_parents(const Graph *graph, const DbtNode *node, const int *positions, int *edges)
{
	bool is_listed[MAX_NODES + 1] = {false};
	JsonBuilder parents = {0};

	json_begin_array(&parents);
	foreach_neighbor(parent, &graph->parents, node->index)
	{
		int position = positions[*parent];

		CHECK_FOR_INTERRUPTS();
		if (position == 0 || is_listed[position])
			continue;
		is_listed[position] = true;
		if (*edges < MAX_EDGES)
			json_add_element(&parents, json_of_integer(position - 1));
		(*edges)++;
	}
	return json_end(&parents);
}

/* NULL for a node that only lies below a change. */
static const char *
change_of(const Review *review, const DbtNode *node)
{
	if (version_in_prod(review, node) == NULL)
		return "added";
	return is_changed(review, node) ? "modified" : NULL;
}

Json
downstream_to_json(const Assessment *assessment)
{
	const Review *review = assessment->review;
	const Graph *graph = &review->selection.graph;
	Candidate *candidates = alloc_array(Candidate, graph->manifest->node_count);
	int *positions = alloc_array(int, graph->manifest->node_count);
	int count = rank_nodes(graph, assessment->downstream, candidates);
	int drawn = Min(count, MAX_NODES);
	int edges = 0;
	JsonBuilder nodes = {0};
	JsonBuilder result = {0};

	for (int i = 0; i < drawn; i++)
		positions[candidates[i].node->index] = i + 1;

	json_begin_array(&nodes);
	for (int i = 0; i < drawn; i++)
	{
		const DbtNode *node = candidates[i].node;
		JsonBuilder object = {0};

		json_begin_object(&object);
		json_add_text(&object, "name", display_name(review, node->identity.unique_id));
		json_add_text(&object, "resource_type", resource_type_name(node->kind));
		json_add_text(&object, "change", change_of(review, node));
		json_add_member(&object, "parents", drawn_parents(graph, node, positions, &edges));
		json_add_element(&nodes, json_end(&object));
	}

	json_begin_object(&result);
	json_add_member(&result, "nodes", json_end(&nodes));
	json_add_integer(&result, "omitted_nodes", count - drawn);
	json_add_integer(&result, "omitted_edges", Max(0, edges - MAX_EDGES));
	return json_end(&result);
}
