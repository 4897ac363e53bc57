/*
 * document.c
 *		A whole review as one JSON document, with its verdict.
 */
#include "postgres.h"

#include "review/accept.h"
#include "review/document.h"
#include "review/downstream.h"
#include "review/later_sql.h"
#include "review/needs.h"
#include "review/nodes.h"
#include "review/origins.h"
#include "review/previewed.h"
#include "review/rerun.h"
#include "util/alloc.h"
#include "util/json_builder.h"

typedef struct Collector
{
	const Judgement *judgement;
	List *entries;
} Collector;

/* A ResultReader that judges the result and keeps its ModelEntry. */
static void
collect_model(const ModelResult *result, void *argument)
{
	Collector *collector = argument;
	ModelEntry *entry = entry_of_result(collector->judgement, result);
	MemoryContext scratch = MemoryContextSwitchTo(collector->judgement->context);

	collector->entries = lappend(collector->entries, entry);
	MemoryContextSwitchTo(scratch);
}

/* A table that was built under other settings proves nothing, even if it equals prod's. */
static void
withdraw_pass(const Judgement *judgement, ModelEntry *entry)
{
	ListCell *cell;

	foreach(cell, entry->findings)
		if (((const Finding *) lfirst(cell))->kind == FINDING_DATA_MOVED)
			entry->findings = foreach_delete_current(entry->findings, cell);
	entry->standing = STANDING_UNCHECKED;
	entry->findings = lappend(
		entry->findings,
		make_finding(
			FINDING_OTHER_SETTINGS, entry->node->identity.unique_id, judgement->names,
			psprintf("\"%s\"", join_words(judgement->review->other_settings, "\", \""))));
}

static bool
awaits_build(const Review *review, const ModelEntry *entry)
{
	return entry->standing == STANDING_UNCHECKED &&
		   build_of(review->evidence, entry->node).state == BUILD_ABSENT;
}

/* Clears the models that were not built, where all that they read came out exactly the same. */
static void
spare_unbuilt_models(const Review *review, const List *entries, BuiltTables *tables,
					 const bool *is_same, bool may_run)
{
	List *unbuilt = NIL;
	const Need *needs;
	ListCell *cell;

	foreach(cell, entries)
		if (awaits_build(review, lfirst(cell)))
			unbuilt =
				lappend(unbuilt, unconstify(DbtNode *, ((ModelEntry *) lfirst(cell))->node));
	if (unbuilt == NIL || !has_runs(review->evidence))
		return;
	needs = find_needs(review, unbuilt, tables, is_same, may_run);
	foreach(cell, entries)
	{
		ModelEntry *entry = lfirst(cell);
		ModelResult spared = {.node = entry->node, .status = MODEL_NOT_BUILT};

		CHECK_FOR_INTERRUPTS();
		if (!awaits_build(review, entry) || needs[entry->node->index] != NEED_NONE)
			continue;
		add_model_note(&spared, "it was not edited, and all that it reads came out the same");
		*entry = (ModelEntry){.node = entry->node,
							  .result = model_result_to_json(&spared),
							  .preview = MISSING_JSON,
							  .standing = STANDING_SPARED,
							  .rows_only_in_prod = NOT_COUNTED};
	}
}

/* Returns a ModelEntry for each model that is selected or removed. */
static List *
judge_models(const Judgement *judgement, ReviewMethod method)
{
	Collector collector = {judgement, NIL};
	ListCell *cell;

	if (method == REVIEW_PREVIEW)
		compare_previewed_models(judgement->review, collect_model, &collector);
	else
	{
		BuiltTables *tables = find_built_tables(judgement->review);
		bool may_run = method == REVIEW_BUILD_AND_RERUN;
		const bool *is_same;

		compare_built_models(judgement->review, collect_model, &collector);
		is_same = rerun_models(judgement, collector.entries, tables, may_run);
		spare_unbuilt_models(judgement->review, collector.entries, tables, is_same, may_run);
	}
	foreach(cell, collector.entries)
		if (((const ModelEntry *) lfirst(cell))->awaits_rerun)
			withdraw_pass(judgement, lfirst(cell));
	return collector.entries;
}

/*
 * Copies the entries' findings and standings into the judgement, and their sizes into "sizes",
 * by node index.  Returns how many of the models were compared.
 */
static int
record_entries(Judgement *judgement, const List *entries, float8 *sizes)
{
	const Manifest *pr = judgement->review->manifests->pr;
	int compared = 0;
	ListCell *cell;

	foreach(cell, entries)
	{
		const ModelEntry *entry = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		judgement->findings = list_concat(judgement->findings, entry->findings);
		compared += entry->is_compared;

		/* A removed model is a node of prod. */
		if (manifest_node(pr, entry->node->identity.unique_id) != entry->node)
			continue;
		judgement->standings[entry->node->index] = entry->standing;
		judgement->has_overlooked_effect[entry->node->index] = entry->has_overlooked_effect;
		judgement->rows_only_in_prod[entry->node->index] = entry->rows_only_in_prod;
		if (entry->standing == STANDING_DIFFERS || entry->standing == STANDING_UNCHECKED)
			sizes[entry->node->index] = entry->size;
	}
	return compared;
}

/* The unique_ids of the models that changed or lie below a change, and need no build. */
static Json
spared_models(const Judgement *judgement)
{
	JsonBuilder ids = {0};
	ListCell *cell;

	json_begin_array(&ids);
	foreach(cell, nodes_by_id(judgement->review->manifests->pr, NK_BUILT))
	{
		const DbtNode *node = lfirst(cell);

		if (judgement->standings[node->index] == STANDING_SPARED)
			json_add_element(&ids, json_of_str(node->identity.unique_id));
	}
	return json_end(&ids);
}

/* Adds "verdict", "passed" and "findings".  "if_clean" is the verdict without any finding. */
static void
add_verdict(JsonBuilder *document, List *findings, ReviewVerdict if_clean)
{
	ReviewVerdict verdict = verdict_of_findings(findings, if_clean);

	json_add_text(document, "verdict", verdict_names[verdict]);
	json_add_member(document, "passed", json_of_bool(verdict_passes(verdict)));
	json_add_member(document, "findings", findings_to_json(findings));
}

Json
review_document(const Review *review, ReviewMethod method)
{
	Judgement *judgement = judgement_begin(review);
	Json nodes = changed_nodes_to_json(review, judgement->names);
	List *entries = judge_models(judgement, method);
	float8 *sizes = alloc_array(float8, review->manifests->pr->node_count);
	int compared = record_entries(judgement, entries, sizes);
	ReviewVerdict if_clean = VERDICT_NO_DATA_DIFFERENCES;
	JsonBuilder document = {0};
	Json spared;

	judge_project(judgement);
	if (method == REVIEW_PREVIEW)
		add_finding(judgement, FINDING_ONLY_PREVIEWED, WHOLE_PROJECT, NULL);
	accept_findings(review->acceptance, judgement->findings);

	spared = spared_models(judgement);
	if (compared == 0 && json_size(spared) == 0)
		if_clean = json_size(nodes) == 0 ? VERDICT_NO_CHANGES : VERDICT_NO_MODELS_TO_COMPARE;

	json_begin_object(&document);
	add_verdict(&document, judgement->findings, if_clean);
	json_add_member(&document, "nodes", nodes);
	json_add_member(&document, "models", entries_to_json(judgement, entries));
	json_add_member(&document, "spared", spared);
	json_add_member(&document, "later_sql", later_sql_to_json(review, judgement->names));
	json_add_member(&document, "has_personal_data", json_of_bool(review->masks != NULL));
	json_add_member(&document, "origins", origins_to_json(judgement, sizes));
	json_add_member(&document, "graph",
					downstream_to_json(review, judgement->names, judgement->changed));
	return json_end(&document);
}

Json
amend_document(Json document, List *findings)
{
	static const char *const replaced[] = {"verdict", "passed", "findings", NULL};
	ReviewVerdict if_clean = VERDICT_NOT_FULLY_CHECKED;
	JsonBuilder amended = {0};

	/* Amending never improves a verdict. */
	if (document.kind != JK_OBJECT || json_size(document) > 0)
	{
		if_clean = verdict_of_document(document);
		findings = list_concat(findings_from_json(json_get(document, "findings")), findings);
	}
	else if (verdict_passes(verdict_of_findings(findings, VERDICT_NO_CHANGES)))
		bad_argument(errmsg("an empty review needs a finding that blocks"));

	json_begin_object(&amended);
	add_verdict(&amended, findings, if_clean);
	foreach_json(member, document)
		if (choice_index(replaced, member.key) == NOT_FOUND)
			json_add_member(&amended, str_to_cstring(member.key), member.value);
	return json_end(&amended);
}
