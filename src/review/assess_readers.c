/*
 * assess_readers.c
 *		The findings on nodes that read a changed model, where no comparison shows the effect.
 */
#include "postgres.h"

#include "review/blame.h"
#include "review/assessment.h"
#include "util/alloc.h"

/* Is there a sign that CI's relation gives its readers something other than prod's does? */
static bool
passes_difference_on(const Assessment *assessment, const DbtNode *node)
{
	const Review *review = assessment->review;
	Standing standing = standing_of(assessment, node);

	/* It was built but not compared, which a person may accept without those below it. */
	if (standing == STANDING_UNCHECKED)
		return is_selected(review, node) && is_affected(review->impact, node) &&
			   build_of(review->evidence, node).state == BUILD_PROVEN;
	return standing == STANDING_DIFFERS ||
		   assessment->by_node[node->index].has_overlooked_effect;
}

/*
 * Assesses the unchanged models that the selector leaves out.  One blocks if a difference can
 * reach it, because accepting that difference says nothing of the models that read it.
 */
static void
assess_unselected_descendants(Assessment *assessment)
{
	const Review *review = assessment->review;
	const Graph *graph = &review->selection.graph;

	bool *is_reached = alloc_array(bool, graph->manifest->node_count);
	List *different = NIL;

	foreach_dbt_node(node, graph->manifest, NK_BUILT)
	{
		/* The spread stops at a node that is marked already. */
		if (passes_difference_on(assessment, node))
			different = lappend_int(different, node->index);
		else if (keeps_its_data(standing_of(assessment, node)))
			is_reached[node->index] = true;
	}
	adjacency_spread(&graph->children, different, is_reached);

	foreach_dbt_node(node, graph->manifest, NK_BUILT)
	{
		bool is_below_change = node_set_has(assessment->downstream, node->index);

		if (is_selected(review, node) || node_is_ephemeral(node) ||
			is_changed(assessment->review, node))
			continue;
		if (!is_affected(review->impact, node))
		{
			if (is_below_change)
				assessment->by_node[node->index].standing = STANDING_SPARED;
		}
		else if (is_reached[node->index] || !is_below_change)
			add_finding(assessment, FINDING_DOWNSTREAM_NOT_COMPARED, node->identity.unique_id,
						NULL);
		else
			add_finding(assessment, FINDING_NOT_RUN, node->identity.unique_id,
						"downstream of a change, and not selected");
	}
}

/* Will the node's relation in prod give its readers the same as now, once this is merged? */
static bool
is_known_to_stay(const Assessment *assessment, const DbtNode *node)
{
	return keeps_its_data(standing_of(assessment, node)) &&
		   !assessment->by_node[node->index].has_overlooked_effect;
}

/* Such a reader was built on prod's rows, so it comes out identical whatever has changed. */
static void
assess_undeclared_reads(Assessment *assessment)
{
	const Review *review = assessment->review;
	bool *has_finding = alloc_array(bool, review->manifests->pr->node_count);
	ListCell *cell;

	foreach(cell, undeclared_reads(review->impact))
	{
		const UndeclaredRead *read = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (!(read->reader->kind & (NK_BUILT | NK_SOURCE)) || read->reader == read->changed ||
			has_finding[read->reader->index] || is_known_to_stay(assessment, read->changed))
			continue;
		has_finding[read->reader->index] = true;
		add_finding(assessment, FINDING_UNDECLARED_READ, read->reader->identity.unique_id,
					psprintf("\"%s\" reads %.*s", read->through,
							 STR_ARGS(read->changed->identity.unique_id)));
	}
}

/* A column that differs, or may, and that only the model's later runs read.  Else NULL. */
static const ParentColumn *
changed_source_of_later_runs(const Assessment *assessment, const DbtNode *node)
{
	const Review *review = assessment->review;
	ListCell *cell;

	foreach(cell, node_lineage(impact_pr(review->impact), node)->later_sources)
	{
		const ParentColumn *source = lfirst(cell);
		const DbtNode *parent = manifest_node(review->manifests->pr, source->parent_id);

		CHECK_FOR_INTERRUPTS();
		if (parent && is_affected(review->impact, parent) &&
			!is_known_to_stay(assessment, parent) &&
			(source->column == NULL ||
			 column_can_differ(node_impact(review->impact, parent), source->column)))
			return source;
	}
	return NULL;
}

/* A first build comes out the same whatever happens to such a column. */
static void
assess_later_runs(Assessment *assessment)
{
	const Review *review = assessment->review;

	foreach_dbt_node(node, review->manifests->pr, NK_BUILT)
	{
		const ParentColumn *source;

		if (!is_affected(review->impact, node) ||
			code_edit_in(review->impact, node).unseen.cause ||
			(source = changed_source_of_later_runs(assessment, node)) == NULL)
			continue;
		add_finding(assessment, FINDING_INCREMENTAL_BRANCH, node->identity.unique_id,
					psprintf("only those runs read \"%s%s%s\", which can differ",
							 display_name(assessment->review, source->parent_id),
							 source->column ? "." : "", source->column ? source->column : ""));
	}
}

void
assess_readers(Assessment *assessment)
{
	assess_unselected_descendants(assessment);
	assess_undeclared_reads(assessment);
	assess_later_runs(assessment);
}
