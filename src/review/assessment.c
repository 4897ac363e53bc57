/*
 * assessment.c
 *		The order in which a review gives out its standings and findings.
 */
#include "postgres.h"

#include "review/accept.h"
#include "review/assessment.h"
#include "review/models.h"
#include "review/needs.h"
#include "util/alloc.h"

const char *const standing_names[] = {"unchecked",	"same",	  "differs",
									  "data_moved", "spared", "one_sided"};

StaticAssertDecl(lengthof(standing_names) == STANDING_ONE_SIDED + 1,
				 "each standing needs a name");

Finding *
append_finding(const Review *review, List **findings, FindingKind kind, Str unique_id,
			   const char *cause)
{
	Finding *finding = make_finding(kind, unique_id, cause);

	if (finding->unique_id)
		finding->name = display_name(review, unique_id);
	*findings = lappend(*findings, finding);
	return finding;
}

Finding *
add_finding(Assessment *assessment, FindingKind kind, Str unique_id, const char *cause)
{
	return append_finding(assessment->review, &assessment->findings, kind, unique_id, cause);
}

/* A ResultReader. */
static void
collect_model(const ModelResult *result, void *argument)
{
	Assessment *assessment = argument;
	AssessedModel *model = assess_model(assessment, result);
	MemoryContext scratch = MemoryContextSwitchTo(assessment->context);

	if (result->status != MODEL_REMOVED)
		model = memcpy(&assessment->by_node[result->node->index], model, sizeof(*model));
	assessment->models = lappend(assessment->models, model);
	MemoryContextSwitchTo(scratch);
}

/* Clears the models that were not built, where all that they read came out exactly the same. */
static void
spare_unbuilt_models(Assessment *assessment, BuiltTables *tables, const bool *is_same)
{
	const Review *review = assessment->review;
	List *unbuilt = NIL;
	const Need *needs;
	ListCell *cell;

	foreach(cell, selected_models(review))
		if (standing_of(assessment, lfirst(cell)) == STANDING_UNCHECKED &&
			build_of(review->evidence, lfirst(cell)).state == BUILD_ABSENT)
			unbuilt = lappend(unbuilt, lfirst(cell));
	if (unbuilt == NIL || !has_runs(review->evidence))
		return;
	needs = find_needs(review, unbuilt, tables, is_same);
	foreach(cell, unbuilt)
	{
		ModelResult spared = {.node = lfirst(cell), .status = MODEL_NOT_BUILT};

		CHECK_FOR_INTERRUPTS();
		if (needs[spared.node->index] != NEED_NONE)
			continue;
		add_model_note(&spared, "it was not edited, and all that it reads came out the same");
		assessment->by_node[spared.node->index] =
			(AssessedModel){spared.node, STANDING_SPARED, model_result_to_json(&spared),
							.preview = MISSING_JSON};
	}
}

/* A table that was built under other settings proves nothing, even if it equals prod's. */
static void
withdraw_pass(const Review *review, AssessedModel *model)
{
	ListCell *cell;

	foreach(cell, model->findings)
		if (((const Finding *) lfirst(cell))->kind == FINDING_DATA_MOVED)
			model->findings = foreach_delete_current(model->findings, cell);
	model->standing = STANDING_UNCHECKED;
	append_finding(review, &model->findings, FINDING_OTHER_SETTINGS,
				   model->node->identity.unique_id, quoted_words(review->other_settings));
}

static void
assess_models(Assessment *assessment)
{
	const Review *review = assessment->review;
	ListCell *cell;

	compare_models(review, collect_model, assessment);
	if (review->request.method == REVIEW_PREVIEW)
		add_finding(assessment, FINDING_ONLY_PREVIEWED, WHOLE_PROJECT, NULL);
	else
	{
		BuiltTables *tables = find_built_tables(review);

		spare_unbuilt_models(assessment, tables, rerun_models(assessment, tables));
	}
	foreach(cell, assessment->models)
	{
		AssessedModel *model = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (model->awaits_rerun)
			withdraw_pass(review, model);
		assessment->findings = list_concat(assessment->findings, model->findings);
	}
}

/*
 * A model passes by its standing, and not because no rule has found anything.  So each changed
 * or selected one that is still unchecked gets a finding, if it has none that could block.
 */
static void
require_standings(Assessment *assessment)
{
	const Review *review = assessment->review;
	StrMap *explained = strmap_create(list_length(assessment->findings));
	ListCell *cell;

	foreach(cell, assessment->findings)
	{
		const Finding *finding = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (finding->unique_id && finding_blocks(finding))
			strmap_add(explained, str_from(finding->unique_id), 0);
	}
	foreach_dbt_node(node, review->manifests->pr, NK_BUILT)
		if ((is_changed(review, node) || is_selected(review, node)) &&
			standing_of(assessment, node) == STANDING_UNCHECKED && !node_is_ephemeral(node) &&
			build_of(review->evidence, node).state != BUILD_SKIPPED &&
			strmap_get(explained, node->identity.unique_id) == NOT_FOUND)
			add_finding(assessment, FINDING_NOT_COMPARED, node->identity.unique_id,
						"nothing has cleared it");
}

const Assessment *
assess_review(const Review *review)
{
	const Manifest *pr = review->manifests->pr;
	Assessment *assessment = palloc(sizeof(Assessment));
	NodeSet changed = node_set_create(pr);

	foreach_dbt_node(node, pr, NK_ANY)
		if (is_changed(review, node))
			node_set_add(changed, node->index, (Mark){SELECTED, AS_MATCH, node->index, 0});
	*assessment = (Assessment){.review = review,
							   .context = CurrentMemoryContext,
							   .downstream = graph_walk(&review->selection.graph, changed,
														AS_DOWNSTREAM, UNLIMITED_DEPTH),
							   .by_node = alloc_array(AssessedModel, pr->node_count)};

	assess_models(assessment);
	assess_project(assessment);
	assess_readers(assessment);
	require_standings(assessment);
	assess_deploy(assessment);
	assess_rehearsal(assessment);
	accept_findings(review->acceptance, assessment->findings);
	return assessment;
}
