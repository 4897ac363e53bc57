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
#include "review/previewed.h"
#include "review/rerun.h"
#include "util/alloc.h"
#include "util/json_builder.h"

typedef struct Rerun
{
	const Judgement *judgement;
	PreviewRequest request;

	/* By node index.  Time can run out anywhere, so a preview is set only once whole. */
	ModelEntry **previews;
	bool *is_exactly_same;
} Rerun;

static void
keep_preview(const ModelResult *result, void *argument)
{
	Rerun *rerun = argument;
	ModelEntry *preview = entry_of_result(rerun->judgement, result);

	/* This comes from its parents, even where the analysis would spare the model anyway. */
	if (result->status == MODEL_KNOWN_IDENTICAL)
		preview->standing = STANDING_SAME;
	rerun->previews[result->node->index] = preview;
	rerun->is_exactly_same[result->node->index] = result->is_exactly_same;
}

/* Adds to the state of a model's tables what their comparison found. */
static void
note_comparison(const Review *review, BuiltTables *tables, const ModelEntry *entry)
{
	if (tables->state != TABLES_SOUND)
		return;
	if (entry->standing == STANDING_SAME)
		tables->state = TABLES_SEEM_EQUAL;
	else if (entry->standing == STANDING_UNCHECKED ||
			 review->was_built_short[entry->node->index])
		tables->state = TABLES_UNSOUND;
	else if (entry->standing == STANDING_DIFFERS && !entry->left_rows_out)
		tables->state = TABLES_DIFFER;
}

static void
run_previews(void *argument)
{
	Rerun *rerun = argument;

	compare_previews(rerun->judgement->review, rerun->request, keep_preview);
}

/* A source may have gained a column since prod was built.  But then the rerun has it too. */
static bool
explains_columns(const ModelEntry *entry, const ModelEntry *preview)
{
	return preview->columns_in_ci == NULL ||
		   strcmp(preview->columns_in_ci, entry->columns_in_ci) == 0 ||
		   json_size(json_get(entry->result, "columns_added")) +
				   json_size(json_get(entry->result, "columns_removed")) +
				   json_size(json_get(entry->result, "columns_retyped")) ==
			   0;
}

static const char *
reason_for_agreement(const Review *review, const ModelEntry *preview)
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
revise(const Judgement *judgement, ModelEntry *entry, const ModelEntry *preview)
{
	if (entry->is_built_otherwise && preview->standing != STANDING_UNCHECKED)
	{
		*entry = *preview;
		return;
	}
	entry->preview = preview->result;
	if (preview->standing == STANDING_DIFFERS || preview->standing == STANDING_SAME)
		entry->awaits_rerun = false;
	if (preview->standing == STANDING_DIFFERS)
	{
		entry->standing = STANDING_DIFFERS;
		entry->findings = preview->findings;
		entry->size = preview->size;
	}
	else if (preview->standing == STANDING_SAME && entry->standing != STANDING_SAME &&
			 explains_columns(entry, preview))
	{
		entry->standing = STANDING_DATA_MOVED;
		entry->findings = lappend(
			preview->findings,
			make_finding(FINDING_DATA_MOVED, entry->node->identity.unique_id, judgement->names,
						 reason_for_agreement(judgement->review, preview)));
	}
	else if (entry->is_built_otherwise)
	{
		Finding *finding = llast(entry->findings);

		finding->cause = psprintf("%s, and it could not be rerun: %.*s", finding->cause,
								  STR_ARGS(json_str(json_get(preview->result, "detail"))));
	}
}

/* Without running SQL, only an unedited model can be cleared, and only if no var is in doubt.
 */
static bool
is_wanted(const Review *review, const ModelEntry *entry, bool may_run)
{
	return entry->needs_rerun && (may_run || (entry->standing != STANDING_SAME &&
											  entry->standing != STANDING_DATA_MOVED &&
											  review->unverified_var_readers == NIL &&
											  is_unedited(review->impact, entry->node)));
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
revise_all(const Rerun *rerun, const List *entries)
{
	const Judgement *judgement = rerun->judgement;
	bool may_run = rerun->request.may_run;
	ListCell *cell;

	foreach(cell, entries)
	{
		ModelEntry *entry = lfirst(cell);
		const ModelEntry *preview = is_wanted(judgement->review, entry, may_run) ?
										rerun->previews[entry->node->index] :
										NULL;
		ModelResult late = {.node = entry->node, .status = MODEL_NOT_PREVIEWED};

		CHECK_FOR_INTERRUPTS();
		if (preview && (may_run || preview->standing == STANDING_SAME))
			revise(judgement, entry, preview);
		else if (may_run && entry->needs_rerun)
		{
			add_model_note(&late, "dbt_state.rerun_timeout ran out");
			entry->preview = model_result_to_json(&late);
		}
	}
}

const bool *
rerun_models(const Judgement *judgement, const List *entries, BuiltTables *tables, bool may_run)
{
	const Review *review = judgement->review;
	const Manifest *pr = review->manifests->pr;
	Rerun rerun = {.judgement = judgement,
				   .request = {.impact = review->impact,
							   .distrusts_analysis = review->built != NULL,
							   .may_run = may_run,
							   .tables = tables,
							   .argument = &rerun},
				   .previews = alloc_array(ModelEntry *, pr->node_count),
				   .is_exactly_same = alloc_array(bool, pr->node_count)};
	List *wanted = NIL;
	ListCell *cell;

	foreach(cell, entries)
	{
		const ModelEntry *entry = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (same_node_in(pr, entry->node) == entry->node)
			note_comparison(review, &tables[entry->node->index], entry);
		if (is_wanted(review, entry, may_run))
			wanted = lappend(wanted, unconstify(DbtNode *, entry->node));
	}
	if (wanted != NIL)
	{
		rerun.request.wanted = wanted;
		rerun.request.presumes_still_data = !can_blame_turn_verdict(review, wanted);
		finishes_within(rerun_timeout_ms, run_previews, &rerun);
		revise_all(&rerun, entries);
	}
	return rerun.is_exactly_same;
}
