/*
 * rerun.c
 *		Telling the code's effect from data that moved, by a preview of the models that differ.
 *
 * A preview refuses whatever depends on more than SQL, so one that agrees speaks for all of the
 * change.  A model that it does not settle stays as its built tables left it.
 */
#include "postgres.h"

#include "impact/runnable.h"
#include "preview/time_limit.h"
#include "review/accept.h"
#include "review/assessment.h"
#include "review/models.h"
#include "util/alloc.h"
#include "util/json_builder.h"

typedef struct Rerun
{
	const Assessment *assessment;
	PreviewRequest request;

	/* By node index.  Time can run out anywhere, so a preview is set only once whole. */
	AssessedModel **previews;
	bool *is_exactly_same;
} Rerun;

static void
keep_preview(const ModelResult *result, void *argument)
{
	Rerun *rerun = argument;
	AssessedModel *preview = assess_model(rerun->assessment, result);

	/* This comes from its parents, even where the analysis would spare the model anyway. */
	if (result->status == MODEL_KNOWN_IDENTICAL)
		preview->standing = STANDING_SAME;
	rerun->previews[result->node->index] = preview;
	rerun->is_exactly_same[result->node->index] = result->is_exactly_same;
}

/* Adds to the state of a model's tables what their comparison found. */
static void
note_comparison(const Review *review, BuiltTables *tables, const AssessedModel *model)
{
	if (tables->state != TABLES_SOUND)
		return;
	if (model->standing == STANDING_SAME)
		tables->state = TABLES_SEEM_EQUAL;
	else if (model->standing == STANDING_UNCHECKED ||
			 review->was_built_short[model->node->index])
		tables->state = TABLES_UNSOUND;
	else if (model->standing == STANDING_DIFFERS && !model->left_rows_out)
		tables->state = TABLES_DIFFER;
}

static void
run_previews(void *argument)
{
	Rerun *rerun = argument;

	compare_previews(rerun->assessment->review, rerun->request, keep_preview);
}

/* A source may have gained a column since prod was built.  But then the rerun has it too. */
static bool
explains_columns(const AssessedModel *model, const AssessedModel *preview)
{
	return preview->columns_in_ci == NULL ||
		   strcmp(preview->columns_in_ci, model->columns_in_ci) == 0 ||
		   json_size(json_get(model->result, "columns_added")) +
				   json_size(json_get(model->result, "columns_removed")) +
				   json_size(json_get(model->result, "columns_retyped")) ==
			   0;
}

static const char *
reason_for_agreement(const Review *review, const AssessedModel *preview)
{
	if (!preview->was_run)
		return "it was not edited, and all that it reads came out the same";
	return review->other_settings ?
			   "both versions of the SQL agree on today's data, under prod's settings" :
			   "both versions of the SQL agree on today's data";
}

/*
 * A preview that differs replaces the model's findings.  One that agrees turns a difference
 * into data that moved.  Any other leaves the standing as it is.
 */
static void
revise(const Assessment *assessment, AssessedModel *model, const AssessedModel *preview)
{
	if (model->is_built_otherwise && preview->standing != STANDING_UNCHECKED)
	{
		*model = *preview;
		return;
	}
	model->preview = preview->result;
	if (preview->standing == STANDING_DIFFERS || preview->standing == STANDING_SAME)
		model->awaits_rerun = false;
	if (preview->standing == STANDING_DIFFERS)
	{
		model->standing = STANDING_DIFFERS;
		model->findings = preview->findings;
		model->size = preview->size;
	}
	else if (preview->standing == STANDING_SAME && model->standing != STANDING_SAME &&
			 explains_columns(model, preview))
	{
		model->standing = STANDING_DATA_MOVED;
		model->findings = preview->findings;
		append_finding(assessment->review, &model->findings, FINDING_DATA_MOVED,
					   model->node->identity.unique_id,
					   reason_for_agreement(assessment->review, preview));
	}
	else if (model->is_built_otherwise)
	{
		Finding *finding = llast(model->findings);

		finding->cause = psprintf("%s, and it could not be rerun: %.*s", finding->cause,
								  STR_ARGS(json_str(json_get(preview->result, "detail"))));
	}
}

/* Without running SQL, only an unedited model can be cleared, and only if no var is in doubt.
 */
static bool
is_wanted(const Review *review, const AssessedModel *model, bool may_run)
{
	return model->needs_rerun && (may_run || (model->standing != STANDING_SAME &&
											  model->standing != STANDING_DATA_MOVED &&
											  review->unverified_var_readers == NIL &&
											  is_unedited(review->impact, model->node)));
}

/*
 * Could it turn the verdict if one of these were blamed for data that moved?  Not while the
 * edit above it blocks in any case, nor if each of them is accepted.
 */
static bool
can_blame_turn_verdict(const Review *review, const List *nodes)
{
	ListCell *cell;

	foreach(cell, review->request.accept ? nodes : NIL)
		if (!is_accepted_node(review->acceptance, lfirst(cell)))
			return true;
	return false;
}

static void
revise_all(const Rerun *rerun)
{
	const Assessment *assessment = rerun->assessment;
	bool may_run = rerun->request.may_run;
	ListCell *cell;

	foreach(cell, assessment->models)
	{
		AssessedModel *model = lfirst(cell);
		const AssessedModel *preview = is_wanted(assessment->review, model, may_run) ?
										   rerun->previews[model->node->index] :
										   NULL;
		ModelResult late = {.node = model->node, .status = MODEL_NOT_PREVIEWED};

		CHECK_FOR_INTERRUPTS();
		if (preview && (may_run || preview->standing == STANDING_SAME))
			revise(assessment, model, preview);
		else if (may_run && model->needs_rerun)
		{
			add_model_note(&late, "dbt_state.rerun_timeout ran out");
			model->preview = model_result_to_json(&late);
		}
	}
}

const bool *
rerun_models(Assessment *assessment, BuiltTables *tables)
{
	const Review *review = assessment->review;
	bool may_run = review->request.method == REVIEW_BUILD_AND_RERUN;
	const Manifest *pr = review->manifests->pr;
	Rerun rerun = {.assessment = assessment,
				   .request = {.impact = review->impact,
							   .distrusts_analysis = review->built != NULL,
							   .may_run = may_run,
							   .tables = tables,
							   .argument = &rerun},
				   .previews = alloc_array(AssessedModel *, pr->node_count),
				   .is_exactly_same = alloc_array(bool, pr->node_count)};
	List *wanted = NIL;
	ListCell *cell;

	foreach(cell, assessment->models)
	{
		const AssessedModel *model = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (same_node_in(pr, model->node) == model->node)
			note_comparison(review, &tables[model->node->index], model);
		if (is_wanted(review, model, may_run))
			wanted = lappend(wanted, unconstify(DbtNode *, model->node));
	}
	if (wanted != NIL)
	{
		rerun.request.wanted = wanted;
		rerun.request.presumes_still_data = !can_blame_turn_verdict(review, wanted);
		finishes_within(rerun_timeout_ms, run_previews, &rerun);
		revise_all(&rerun);
	}
	return rerun.is_exactly_same;
}
