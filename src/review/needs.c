/*
 * needs.c
 *		Which of the nodes that CI has not built still need a build.
 *
 * A job asks this between its builds, and the review asks again, so it need not trust the job.
 */
#include "postgres.h"

#include "impact/runnable.h"
#include "preview/preview.h"
#include "preview/model_progress.h"
#include "preview/schedule.h"
#include "preview/time_limit.h"
#include "review/blame.h"
#include "review/needs.h"
#include "util/alloc.h"

/* Sets where a node's two relations are, by Side.  False unless they are two, and both here. */
static bool
locate_both_relations(const Review *review, const DbtNode *node, Location locations[2])
{
	const DbtNode *versions[] = {[PROD] = version_in_prod(review, node),
								 [CI] = version_in_ci(review, node)};

	foreach_side(side)
	{
		if (versions[side] == NULL || !node_builds_relation(versions[side]))
			return false;
		locations[side] = locate_node(versions[side], review->schema_map);
		if (locations[side].local_schema == NULL)
			return false;
	}
	return !is_same_location(locations[PROD], locations[CI]);
}

BuiltTables *
find_built_tables(const Review *review)
{
	BuiltTables *all = alloc_array(BuiltTables, review->manifests->pr->node_count);

	foreach_dbt_node(node, review->manifests->pr, NK_BUILT | NK_FUNCTION)
	{
		BuiltTables *tables = &all[node->index];
		BuildState build = build_of(review->evidence, node).state;

		if (build == BUILD_ABSENT || node_is_ephemeral(node))
			continue;
		tables->context = CurrentMemoryContext;
		tables->state = build == BUILD_PROVEN &&
								why_built_otherwise(review->impact, node) == NULL &&
								review->other_settings == NIL &&
								locate_both_relations(review, node, tables->locations) ?
							TABLES_SOUND :
							TABLES_UNSOUND;
	}
	return all;
}

const char *const need_names[] = {"none", "undecided", "build"};

/* The arrays go by the index of a pr node. */
typedef struct NeedSearch
{
	const Review *review;
	BuiltTables *tables;
	Schedule schedule;
	bool *has_own_need; /* for a node that is not built: whatever its inputs hold */
	bool *is_same;		/* for one that is: no reader can tell it from prod's */
	List *to_rerun;
} NeedSearch;

static bool
was_built(const NeedSearch *search, const DbtNode *node)
{
	return build_of(search->review->evidence, node).state != BUILD_ABSENT &&
		   !node_is_ephemeral(node);
}

/* Whatever is built below a node that is spared will read this. */
static bool
lacks_relation_in_prod(const Review *review, const DbtNode *node)
{
	const DbtNode *previous = version_in_prod(review, node);

	return node_builds_relation(node) &&
		   !(previous && node_builds_relation(previous) &&
			 OidIsValid(find_relation(locate_node(previous, review->schema_map), NoLock)));
}

static bool
needs_build_in_any_case(const Review *review, const DbtNode *node)
{
	if (!is_affected(review->impact, node))
		return !node_is_ephemeral(node) && !is_proven_unaffected(review, node);
	return !(node->kind & (NK_BUILT | NK_TEST)) || review->unverified_var_readers != NIL ||
		   !follows_from_inputs(review->impact, node) || lacks_relation_in_prod(review, node);
}

/* The built nodes on which the Need of a wanted one depends. */
static List *
find_deciding_nodes(NeedSearch *search, const List *wanted)
{
	const List *nodes = search->schedule.nodes;
	bool *matters = alloc_array(bool, search->review->manifests->pr->node_count);
	List *deciding = NIL;
	ListCell *cell;

	foreach(cell, wanted)
		matters[((const DbtNode *) lfirst(cell))->index] = !was_built(search, lfirst(cell));
	for (int step = list_length(nodes) - 1; step >= 0; step--)
	{
		DbtNode *node = list_nth(nodes, step);

		CHECK_FOR_INTERRUPTS();
		if (!matters[node->index])
			continue;
		if (was_built(search, node))
			deciding = lappend(deciding, node);
		else if (needs_build_in_any_case(search->review, node))
			search->has_own_need[node->index] = true;
		else
			foreach_neighbor(input, &search->schedule.inputs, node->index)
				matters[*input] = true;
	}
	return deciding;
}

/*
 * A node that was not edited has been built since something above it differs, and most likely
 * differs by that.  But one that has the clock in a column never equals prod's table.
 */
static bool
is_worth_preview(const Review *review, const DbtNode *node)
{
	const NodeLineage *lineage = node_lineage(impact_pr(review->impact), node);

	for (int i = 0; i < lineage->column_count; i++)
		if (lineage->columns[i].kind == VALUE_VOLATILE)
			return true;
	return !is_unedited(review->impact, node);
}

static void
examine_built_node(NeedSearch *search, DbtNode *node, bool was_previewed_same)
{
	BuiltTables *tables = &search->tables[node->index];
	Location locations[2];

	if (build_of(search->review->evidence, node).state != BUILD_PROVEN ||
		!locate_both_relations(search->review, node, locations))
		return;
	begin_reading();
	if (have_same_keys(locations))
	{
		search->is_same[node->index] =
			was_previewed_same ||
			are_tables_interchangeable(tables, search->schedule.order_matters[node->index]);
		if (!search->is_same[node->index] && is_worth_preview(search->review, node))
			search->to_rerun = lappend(search->to_rerun, node);
	}
	end_reading();
}

/* A PreviewReader. */
static void
note_preview(const PreviewedModel *model, void *argument)
{
	((NeedSearch *) argument)->is_same[model->node->index] = model->is_exactly_same;
}

static void
run_previews(void *argument)
{
	NeedSearch *search = argument;
	const Manifest *pr = search->review->manifests->pr;
	ListCell *cell;

	foreach_dbt_node(node, pr, NK_BUILT)
		if (search->tables[node->index].state == TABLES_SOUND)
			search->tables[node->index].state = TABLES_SEEM_EQUAL;
	foreach(cell, search->to_rerun)
	{
		int index = ((const DbtNode *) lfirst(cell))->index;

		if (search->tables[index].state >= TABLES_SOUND)
			search->tables[index].state =
				search->review->was_built_short[index] ? TABLES_UNSOUND : TABLES_DIFFER;
	}
	preview_models(&(PreviewRequest){.impact = search->review->impact,
									 .wanted = search->to_rerun,
									 .may_run = true,
									 .tables = search->tables,
									 .reader = note_preview,
									 .argument = search});
}

/* Goes down the schedule.  An input that comes later lies on a cycle, and still has NEED_BUILD.
 */
static Need *
pass_needs_down(const NeedSearch *search)
{
	const Manifest *pr = search->review->manifests->pr;
	Need *needs = alloc_array(Need, pr->node_count);
	Need *of_readers = alloc_array(Need, pr->node_count);
	ListCell *cell;

	for (int i = 0; i < pr->node_count; i++)
		of_readers[i] = NEED_BUILD;
	foreach(cell, search->schedule.nodes)
	{
		const DbtNode *node = lfirst(cell);
		Need need = search->has_own_need[node->index] ? NEED_BUILD : NEED_NONE;

		CHECK_FOR_INTERRUPTS();
		if (was_built(search, node))
		{
			of_readers[node->index] = search->is_same[node->index] ? NEED_NONE : NEED_BUILD;
			continue;
		}
		foreach_neighbor(input, &search->schedule.inputs, node->index)
			need = Max(need, of_readers[*input]);
		needs[node->index] = need;

		/* Only a relation can be built, and then turn out to be the same. */
		of_readers[node->index] = node_builds_relation(node) ? Min(need, NEED_UNDECIDED) : need;
	}
	return needs;
}

const Need *
find_needs(const Review *review, const List *wanted, BuiltTables *tables, const bool *is_same)
{
	const Manifest *pr = review->manifests->pr;
	NeedSearch search = {.review = review,
						 .tables = tables,
						 .schedule = schedule_preview(review->impact, wanted, NIL),
						 .has_own_need = alloc_array(bool, pr->node_count),
						 .is_same = alloc_array(bool, pr->node_count)};
	List *deciding = find_deciding_nodes(&search, wanted);
	ListCell *cell;

	foreach(cell, deciding)
	{
		DbtNode *node = lfirst(cell);

		report_model_progress("checking", node, foreach_current_index(cell),
							  list_length(deciding));
		examine_built_node(&search, node, is_same && is_same[node->index]);
	}
	if (review->request.method == REVIEW_BUILD_AND_RERUN && search.to_rerun != NIL)
		finishes_within(rerun_timeout_ms, run_previews, &search);
	return pass_needs_down(&search);
}
