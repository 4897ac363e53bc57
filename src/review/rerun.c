/*
 * rerun.c
 *		Telling the code's effect from data that moved, by a preview of the models that differ.
 *
 * A preview refuses whatever depends on more than SQL, so one that agrees speaks for all of the
 * change.  A model that it does not settle stays as its built tables left it.
 */
#include "postgres.h"

#include "preview/time_limit.h"
#include "review/previewed.h"
#include "review/rerun.h"
#include "util/alloc.h"
#include "util/json_builder.h"

typedef struct Rerun
{
	const Judgement *judgement;
	List *nodes;

	/* By node index.  Each is set only once it is whole, because time can run out anywhere. */
	ModelEntry **previews;
} Rerun;

static void
keep_preview(const ModelResult *result, void *argument)
{
	Rerun *rerun = argument;

	rerun->previews[result->node->index] = entry_of_result(rerun->judgement, result);
}

static void
run_previews(void *argument)
{
	Rerun *rerun = argument;

	compare_previews(rerun->judgement->review, rerun->nodes, keep_preview, rerun);
}

/* Do the built tables differ in their columns?  No data that moved can explain that. */
static bool
has_other_columns(const ModelEntry *entry)
{
	return json_size(json_get(entry->result, "columns_added")) +
			   json_size(json_get(entry->result, "columns_removed")) +
			   json_size(json_get(entry->result, "columns_retyped")) >
		   0;
}

/*
 * A preview that differs replaces the model's findings.  One that agrees turns a difference
 * into data that moved.  Any other leaves the standing as it is.
 */
static void
revise(const Judgement *judgement, ModelEntry *entry, const ModelEntry *preview)
{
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
			 !has_other_columns(entry))
	{
		entry->standing = STANDING_DATA_MOVED;
		entry->findings = lappend(
			preview->findings,
			make_finding(
				FINDING_DATA_MOVED, entry->node->identity.unique_id, judgement->names,
				judgement->review->other_settings ?
					"both versions of the SQL agree on today's data, under prod's settings" :
					"both versions of the SQL agree on today's data"));
	}
}

void
rerun_models(const Judgement *judgement, const List *entries)
{
	Rerun rerun = {judgement, NIL,
				   alloc_array(ModelEntry *, judgement->review->manifests->pr->node_count)};
	ListCell *cell;

	foreach(cell, entries)
	{
		const ModelEntry *entry = lfirst(cell);

		if (entry->needs_rerun)
			rerun.nodes = lappend(rerun.nodes, unconstify(DbtNode *, entry->node));
	}
	if (rerun.nodes == NIL)
		return;
	finishes_within(rerun_timeout_ms, run_previews, &rerun);

	foreach(cell, entries)
	{
		ModelEntry *entry = lfirst(cell);
		ModelResult late = {.node = entry->node, .status = MODEL_NOT_PREVIEWED};

		CHECK_FOR_INTERRUPTS();
		if (!entry->needs_rerun)
			continue;
		if (rerun.previews[entry->node->index])
			revise(judgement, entry, rerun.previews[entry->node->index]);
		else
		{
			add_note(&late, "dbt_state.rerun_timeout ran out");
			entry->preview = model_result_to_json(&late);
		}
	}
}
