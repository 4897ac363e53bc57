/*
 * graph.c
 *		The changed nodes and what lies downstream, as a Mermaid flowchart.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "report/report.h"
#include "util/alloc.h"

/* Mermaid refuses 500 edges, and nobody can read nearly that many. */
#define MAX_NODES 60
#define MAX_EDGES 200
#define MAX_LABEL_BYTES 60

#define NK_DRAWN (NK_LISTED & ~NK_TEST)

/* Everything that Mermaid, its Markdown or HTML could act on becomes an entity. */
static char *
label_of(const DbtNode *node)
{
	Str name = node_str(node, FIELD_NAME);
	StringInfoData label;

	if (node->kind == NK_SOURCE)
		name = str_from(
			psprintf("%.*s.%.*s", STR_ARGS(node_str(node, FIELD_SOURCE_NAME)), STR_ARGS(name)));
	if (node_is_versioned(node))
		name = str_from(psprintf("%.*s.v%.*s", STR_ARGS(name),
								 STR_ARGS(json_scalar_text(node_field(node, FIELD_VERSION)))));
	name.len = pg_mbcliplen(name.data, name.len, MAX_LABEL_BYTES);

	initStringInfo(&label);
	if (node->kind != NK_MODEL || name.len == 0)
		appendStringInfo(&label, "%s ", resource_type_name(node->kind));
	for (int i = 0; i < name.len; i++)
	{
		unsigned char c = name.data[i];
		bool is_inner = i > 0 && i + 1 < name.len &&
						isalnum((unsigned char) name.data[i - 1]) &&
						isalnum((unsigned char) name.data[i + 1]);

		if (IS_HIGHBIT_SET(c) || isalnum(c) || (is_inner && (c == '_' || c == '.' || c == ' ')))
			appendStringInfoChar(&label, (char) c);
		else
			appendStringInfo(&label, "#%d;", Max(c, ' '));
	}
	return label.data;
}

typedef struct Candidate
{
	const DbtNode *node;
	int rank;
} Candidate;

static int
compare_candidates(const void *a, const void *b)
{
	const Candidate *first = a;
	const Candidate *second = b;

	CHECK_FOR_INTERRUPTS();
	return first->rank != second->rank ?
			   first->rank - second->rank :
			   str_compare(first->node->owner.id, second->node->owner.id);
}

/* The nearest to a change come first, but a few exposures before all: people look at those. */
static int
rank_nodes(const Graph *graph, NodeSet changed, Candidate *candidates)
{
	NodeSet affected = graph_walk(graph, changed, AS_DOWNSTREAM, UNLIMITED_DEPTH);
	int count = 0;
	int exposures = 0;

	foreach_dbt_node(node, graph->manifest, NK_DRAWN)
	{
		if (node_set_has(affected, node->index))
			candidates[count++] = (Candidate){node, affected.marks[node->index].depth};
	}
	if (count > MAX_NODES)
		for (int i = 0; i < count && exposures < MAX_NODES / 6; i++)
			if (candidates[i].node->kind == NK_EXPOSURE)
				candidates[i].rank = -MAX_NODES + exposures++;
	qsort(candidates, count, sizeof(Candidate), compare_candidates);
	return count;
}

/* Returns how many edges it left out.  Each drawn node has its number, counted from 1. */
static int
append_edges(StringInfo out, const Graph *graph, const Candidate *drawn, int count,
			 const int *numbers)
{
	int edges = 0;

	for (int child = 0; child < count; child++)
	{
		bool has_edge[MAX_NODES + 1] = {true};

		foreach_neighbor(parent, &graph->parents, drawn[child].node->index)
		{
			CHECK_FOR_INTERRUPTS();
			if (!has_edge[numbers[*parent]] && ++edges <= MAX_EDGES)
				appendStringInfo(out, "  n%d --> n%d\n", numbers[*parent], child + 1);
			has_edge[numbers[*parent]] = true;
		}
	}
	return Max(0, edges - MAX_EDGES);
}

void
append_graph(StringInfo out, const Review *review, NodeSet changed)
{
	const Graph *graph = &review->selection.graph;
	Candidate *candidates = alloc_array(Candidate, graph->manifest->node_count);
	int *numbers = alloc_array(int, graph->manifest->node_count);
	int count = rank_nodes(graph, changed, candidates);
	int start = out->len;
	int drawn = 0;
	int omitted_edges;

	if (count == 0)
		return;
	appendStringInfoString(
		out,
		"\n### Downstream\n\nGreen is added, and amber is modified.\n\n```mermaid\nflowchart LR\n");
	for (; drawn < Min(count, MAX_NODES) && out->len - start < GRAPH_BUDGET / 2; drawn++)
	{
		const DbtNode *node = candidates[drawn].node;
		bool is_new = comparison_verdict(review->comparison, node).is_new;

		numbers[node->index] = drawn + 1;
		appendStringInfo(
			out, node->kind == NK_EXPOSURE ? "  n%d([\"%s\"])%s\n" : "  n%d[\"%s\"]%s\n",
			drawn + 1, label_of(node),
			is_new							   ? ":::added" :
			node_set_has(changed, node->index) ? ":::modified" :
												 "");
	}
	omitted_edges = append_edges(out, graph, candidates, drawn, numbers);
	appendStringInfoString(out,
						   "  classDef added fill:#aceebb,stroke:#1a7f37,color:#000\n"
						   "  classDef modified fill:#fae17d,stroke:#9a6700,color:#000\n```\n");
	if (drawn < count)
		appendStringInfo(out, "\n*%s left out for space.*\n",
						 counted(count - drawn, "more node"));
	if (omitted_edges > 0)
		appendStringInfo(out, "\n*%s left out for space.*\n",
						 counted(omitted_edges, "more edge"));
}
