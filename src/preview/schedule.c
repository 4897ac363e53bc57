/*
 * schedule.c
 *		Which nodes a preview may have to run, and in which order.
 */
#include "postgres.h"

#include "impact/runnable.h"
#include "preview/schedule.h"
#include "util/alloc.h"
#include "util/topological_order.h"

/* Two lists of node indexes, of one length: each reader reads the input at its position. */
typedef struct Edges
{
	const Manifest *pr;
	const Impact *impact;
	List *inputs;
	List *readers;
} Edges;

/* Adds nothing for an input that both sides read from prod's relation. */
static void
add_edge(Edges *edges, Str input_id, const DbtNode *reader)
{
	const DbtNode *input = manifest_node(edges->pr, input_id);

	CHECK_FOR_INTERRUPTS();
	if (input == NULL || input == reader || !input->enabled)
		return;

	/* One that is not affected itself can still inline a read of one that is. */
	if (!is_affected(edges->impact, input) && !node_is_ephemeral(input))
		return;
	edges->inputs = lappend_int(edges->inputs, input->index);
	edges->readers = lappend_int(edges->readers, reader->index);
}

/*
 * Adds an edge for each node that this version reads, with ref() or without.  It may be NULL.
 */
static void
add_edges_of_version(Edges *edges, Project *side, const DbtNode *version, const DbtNode *reader)
{
	ListCell *cell;

	if (version == NULL || !version->enabled)
		return;
	foreach_json(id, node_parent_ids(version))
		add_edge(edges, json_str(id.value), reader);
	foreach(cell, node_lineage(side, version)->relations)
	{
		const ReadRelation *relation = lfirst(cell);

		if (relation->is_node && !relation->is_declared)
			add_edge(edges, relation->id, reader);
	}
}

static Edges
find_edges(const ManifestPair *manifests, Impact *impact)
{
	Edges edges = {manifests->pr, impact, NIL, NIL};

	foreach_dbt_node(node, manifests->pr, NK_BUILT)
	{
		if (!is_affected(impact, node) && !node_is_ephemeral(node))
			continue;
		add_edges_of_version(&edges, impact_pr(impact), node, node);
		add_edges_of_version(&edges, impact_prod(impact),
							 manifest_node(manifests->prod, node->identity.unique_id), node);
	}
	return edges;
}

/*
 * Fills in last_read_by.  What an ephemeral model reads is read again by each model that
 * inlines it.
 */
static void
find_last_readers(Schedule *schedule, const Manifest *pr)
{
	int *last_steps = alloc_array(int, pr->node_count);

	schedule->last_read_by = alloc_array(List *, pr->node_count);
	for (int step = list_length(schedule->nodes) - 1; step >= 0; step--)
	{
		DbtNode *node = list_nth(schedule->nodes, step);
		int last = Max(step, last_steps[node->index]);
		const DbtNode *last_reader = list_nth(schedule->nodes, last);

		CHECK_FOR_INTERRUPTS();
		schedule->last_read_by[last_reader->index] =
			lappend(schedule->last_read_by[last_reader->index], node);
		foreach_neighbor(input, &schedule->inputs, node->index)
			last_steps[*input] = Max(last_steps[*input], node_is_ephemeral(node) ? last : step);
	}
}

Schedule
schedule_preview(const ManifestPair *manifests, Impact *impact, const List *wanted)
{
	const Manifest *pr = manifests->pr;
	Edges edges = find_edges(manifests, impact);
	Adjacency readers = adjacency_build(pr->node_count, edges.inputs, edges.readers);
	const int *order = topological_order(&readers, pr->node_count);
	Schedule schedule = {.inputs =
							 adjacency_build(pr->node_count, edges.readers, edges.inputs)};
	bool *is_needed = alloc_array(bool, pr->node_count);
	List *pending = NIL;
	ListCell *cell;

	foreach(cell, wanted)
		pending = lappend_int(pending, ((DbtNode *) lfirst(cell))->index);
	adjacency_spread(&schedule.inputs, pending, is_needed);

	for (int i = 0; i < pr->node_count; i++)
	{
		DbtNode *node = &pr->nodes[order[i]];

		CHECK_FOR_INTERRUPTS();
		if (!is_needed[node->index])
			continue;
		schedule.nodes = lappend(schedule.nodes, node);
		schedule.order_matters |= is_affected(impact, node) && can_tell_order(impact, node);
	}
	find_last_readers(&schedule, pr);
	return schedule;
}
