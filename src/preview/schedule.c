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
	const bool *may_differ;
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
	if (!edges->may_differ[input->index] && !node_is_ephemeral(input))
		return;
	edges->inputs = lappend_int(edges->inputs, input->index);
	edges->readers = lappend_int(edges->readers, reader->index);
}

/* Adds an edge for each node that this side of the reader reads, with ref() or without. */
static void
add_edges_of_version(Edges *edges, Project *side, const Manifest *manifest,
					 const DbtNode *reader)
{
	const DbtNode *version = same_node_in(manifest, reader);
	ListCell *cell;

	if (version == NULL || !version->enabled)
		return;
	foreach_json(id, node_parent_ids(version))
	{
		const DbtNode *parent = manifest_node(manifest, json_str(id.value));

		if (parent)
			add_edge(edges, parent->identity.unique_id, reader);
	}
	foreach(cell, node_lineage(side, version)->relations)
	{
		const ReadRelation *relation = lfirst(cell);

		if (relation->is_node && !relation->is_declared)
			add_edge(edges, relation->id, reader);
	}
}

static Edges
find_edges(Impact *impact, const bool *may_differ, NodeKinds kinds)
{
	const ManifestPair *manifests = impact_manifests(impact);
	Edges edges = {manifests->pr, may_differ, NIL, NIL};

	foreach_dbt_node(node, manifests->pr, kinds)
	{
		if (!may_differ[node->index] && !node_is_ephemeral(node))
			continue;
		add_edges_of_version(&edges, impact_pr(impact), manifests->pr, node);
		add_edges_of_version(&edges, impact_prod(impact), manifests->prod, node);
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

static const bool *
find_what_may_differ(Impact *impact, const List *distrusted)
{
	const Manifest *pr = impact_manifests(impact)->pr;
	bool *may_differ = alloc_array(bool, pr->node_count);
	ListCell *cell;

	foreach_dbt_node(node, pr, NK_ANY)
		may_differ[node->index] = is_affected(impact, node);
	foreach(cell, distrusted)
		may_differ[((const DbtNode *) lfirst(cell))->index] = true;
	return may_differ;
}

static const bool *
find_where_order_matters(Impact *impact, const Schedule *schedule)
{
	const Manifest *pr = impact_manifests(impact)->pr;
	bool *order_matters = alloc_array(bool, pr->node_count);
	List *pending = NIL;

	foreach_dbt_node(node, pr, NK_BUILT)
		if ((schedule->may_differ[node->index] || node_is_ephemeral(node)) &&
			schedule->inputs.starts[node->index] < schedule->inputs.starts[node->index + 1] &&
			can_tell_order(impact, node))
			foreach_neighbor(input, &schedule->inputs, node->index)
				pending = lappend_int(pending, *input);
	adjacency_spread(&schedule->inputs, pending, order_matters);
	return order_matters;
}

/* Tests are many, and have no readers, so their edges are found only if one is wanted. */
static NodeKinds
kinds_to_schedule(const List *wanted)
{
	NodeKinds kinds = NK_BUILT;
	ListCell *cell;

	foreach(cell, wanted)
		kinds |= ((const DbtNode *) lfirst(cell))->kind & NK_TEST;
	return kinds;
}

Schedule
schedule_preview(Impact *impact, const List *wanted, const List *distrusted)
{
	const Manifest *pr = impact_manifests(impact)->pr;
	const bool *may_differ = find_what_may_differ(impact, distrusted);
	Edges edges = find_edges(impact, may_differ, kinds_to_schedule(wanted));
	Adjacency readers = adjacency_build(pr->node_count, edges.inputs, edges.readers);
	const int *order = topological_order(&readers, pr->node_count);
	Schedule schedule = {.inputs = adjacency_build(pr->node_count, edges.readers, edges.inputs),
						 .may_differ = may_differ};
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
		if (is_needed[node->index])
			schedule.nodes = lappend(schedule.nodes, node);
	}
	schedule.order_matters = find_where_order_matters(impact, &schedule);
	find_last_readers(&schedule, pr);
	return schedule;
}
