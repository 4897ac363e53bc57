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
#include "review/previewed.h"
#include "review/rerun.h"
#include "util/alloc.h"
#include "util/json_builder.h"

typedef struct Rerun
{
	const Judgement *judgement;
	PreviewRequest request;

	/* By node index.  Time can run out anywhere, so a preview is set only once whole. */
	const ModelEntry **built;
	ModelEntry **previews;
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
}

/* Only tables that the comparison found the same are worth a closer look. */
static bool
find_equal_tables(const DbtNode *node, Location locations[2], void *argument)
{
	const Rerun *rerun = argument;
	const Review *review = rerun->judgement->review;
	const ModelEntry *entry = rerun->built[node->index];

	if (entry == NULL || entry->standing != STANDING_SAME || entry->awaits_rerun)
		return false;
	locations[PROD] = locate(version_in_prod(review, node), review->schema_map);
	locations[CI] = locate(version_in_ci(review, node), review->schema_map);
	return true;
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
	if (preview->columns_in_ci == NULL)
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

void
rerun_models(const Judgement *judgement, const List *entries, bool may_run)
{
	const Review *review = judgement->review;
	const Manifest *pr = review->manifests->pr;
	Rerun rerun = {.judgement = judgement,
				   .request = {.impact = review->impact,
							   .distrusts_analysis = review->built != NULL,
							   .may_run = may_run,
							   .find_built = find_equal_tables,
							   .argument = &rerun},
				   .built = alloc_array(const ModelEntry *, pr->node_count),
				   .previews = alloc_array(ModelEntry *, pr->node_count)};
	List *wanted = NIL;
	ListCell *cell;

	foreach(cell, entries)
	{
		const ModelEntry *entry = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (same_node_in(pr, entry->node) == entry->node)
			rerun.built[entry->node->index] = entry;
		if (is_wanted(review, entry, may_run))
			wanted = lappend(wanted, unconstify(DbtNode *, entry->node));
	}
	if (wanted == NIL)
		return;
	rerun.request.wanted = wanted;
	finishes_within(rerun_timeout_ms, run_previews, &rerun);

	foreach(cell, entries)
	{
		ModelEntry *entry = lfirst(cell);
		const ModelEntry *preview =
			is_wanted(review, entry, may_run) ? rerun.previews[entry->node->index] : NULL;
		ModelResult late = {.node = entry->node, .status = MODEL_NOT_PREVIEWED};

		CHECK_FOR_INTERRUPTS();
		if (preview && (may_run || preview->standing == STANDING_SAME))
			revise(judgement, entry, preview);
		else if (may_run && entry->needs_rerun)
		{
			add_note(&late, "dbt_state.rerun_timeout ran out");
			entry->preview = model_result_to_json(&late);
		}
	}
}
