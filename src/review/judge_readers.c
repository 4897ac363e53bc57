/*
 * judge_readers.c
 *		The findings on nodes that read a changed model, where no comparison shows the effect.
 */
#include "postgres.h"

#include "review/blame.h"
#include "review/judge.h"
#include "util/alloc.h"

/* Is there a sign that CI's relation gives its readers something other than prod's does? */
static bool
passes_difference_on(const Judgement *judgement, const DbtNode *node)
{
	const Review *review = judgement->review;
	Standing standing = judgement->standings[node->index];

	/* It was built but not compared, which a person may accept without those below it. */
	if (standing == STANDING_UNCHECKED)
		return is_selected(review, node) && is_affected(review->impact, node) &&
			   build_of(review->evidence, node).state == BUILD_PROVEN;
	return standing == STANDING_DIFFERS || judgement->has_overlooked_effect[node->index];
}

/*
 * Judges the unchanged models that the selector leaves out.  One blocks if a difference can
 * reach it, because accepting that difference says nothing of the models that read it.
 */
static void
judge_unselected_descendants(Judgement *judgement)
{
	const Review *review = judgement->review;
	const Graph *graph = &review->selection.graph;
	NodeSet below_change =
		graph_walk(graph, judgement->changed, AS_DOWNSTREAM, UNLIMITED_DEPTH);
	bool *is_reached = alloc_array(bool, graph->manifest->node_count);
	List *different = NIL;

	foreach_dbt_node(node, graph->manifest, NK_BUILT)
	{
		Standing standing = judgement->standings[node->index];

		/* The spread stops at a node that is marked already. */
		if (passes_difference_on(judgement, node))
			different = lappend_int(different, node->index);
		else if (standing == STANDING_SAME || standing == STANDING_DATA_MOVED ||
				 standing == STANDING_SPARED)
			is_reached[node->index] = true;
	}
	adjacency_spread(&graph->children, different, is_reached);

	foreach_dbt_node(node, graph->manifest, NK_BUILT)
	{
		bool is_below_change = node_set_has(below_change, node->index);

		if (is_selected(review, node) || node_is_ephemeral(node) ||
			node_set_has(judgement->changed, node->index))
			continue;
		if (!is_affected(review->impact, node))
		{
			if (is_below_change)
				judgement->standings[node->index] = STANDING_SPARED;
		}
		else if (is_reached[node->index] || !is_below_change)
			add_finding(judgement, FINDING_DOWNSTREAM_NOT_COMPARED, node->identity.unique_id,
						NULL);
		else
			add_finding(judgement, FINDING_NOT_RUN, node->identity.unique_id,
						"downstream of a change, and not selected");
	}
}

/* Will the node's relation in prod give its readers the same as now, once this is merged? */
static bool
is_known_to_stay(const Judgement *judgement, const DbtNode *node)
{
	Standing standing = judgement->standings[node->index];

	return !judgement->has_overlooked_effect[node->index] &&
		   (standing == STANDING_SAME || standing == STANDING_DATA_MOVED ||
			standing == STANDING_SPARED);
}

/* Such a reader was built on prod's rows, so it comes out identical whatever has changed. */
static void
judge_undeclared_reads(Judgement *judgement)
{
	const Review *review = judgement->review;
	bool *has_finding = alloc_array(bool, review->manifests->pr->node_count);
	ListCell *cell;

	foreach(cell, undeclared_reads(review->impact))
	{
		const UndeclaredRead *read = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (!(read->reader->kind & (NK_BUILT | NK_SOURCE)) || read->reader == read->changed ||
			has_finding[read->reader->index] || is_known_to_stay(judgement, read->changed))
			continue;
		has_finding[read->reader->index] = true;
		add_finding(judgement, FINDING_UNDECLARED_READ, read->reader->identity.unique_id,
					psprintf("\"%s\" reads %.*s", read->through,
							 STR_ARGS(read->changed->identity.unique_id)));
	}
}

/* A column that differs, or may, and that only the model's later runs read.  Else NULL. */
static const ParentColumn *
changed_source_of_later_runs(const Judgement *judgement, const DbtNode *node)
{
	const Review *review = judgement->review;
	ListCell *cell;

	foreach(cell, node_lineage(impact_pr(review->impact), node)->later_sources)
	{
		const ParentColumn *source = lfirst(cell);
		const DbtNode *parent = manifest_node(review->manifests->pr, source->parent_id);

		CHECK_FOR_INTERRUPTS();
		if (parent && is_affected(review->impact, parent) &&
			!is_known_to_stay(judgement, parent) &&
			(source->column == NULL ||
			 column_can_differ(node_impact(review->impact, parent), source->column)))
			return source;
	}
	return NULL;
}

/* A first build comes out the same whatever happens to such a column. */
static void
judge_later_runs(Judgement *judgement)
{
	const Review *review = judgement->review;

	foreach_dbt_node(node, review->manifests->pr, NK_BUILT)
	{
		const ParentColumn *source;

		if (!is_affected(review->impact, node) ||
			code_edit_in(review->impact, node).unseen.cause ||
			(source = changed_source_of_later_runs(judgement, node)) == NULL)
			continue;
		add_finding(judgement, FINDING_INCREMENTAL_BRANCH, node->identity.unique_id,
					psprintf("only those runs read \"%s%s%s\", which can differ",
							 display_name(judgement->names, source->parent_id),
							 source->column ? "." : "", source->column ? source->column : ""));
	}
}

void
judge_readers(Judgement *judgement)
{
	judge_unselected_descendants(judgement);
	judge_undeclared_reads(judgement);
	judge_later_runs(judgement);
}
