/*
 * document.c
 *		A whole review as one JSON document, with its verdict.
 */
#include "postgres.h"

#include "review/accept.h"
#include "review/document.h"
#include "review/downstream.h"
#include "review/judge.h"
#include "review/model.h"
#include "review/nodes.h"
#include "review/origins.h"
#include "util/alloc.h"
#include "util/json_builder.h"

/* Far less than one row in any table. */
#define SIZE_OF_COLUMN_CHANGE 1e-30

typedef struct Collector
{
	Judgement *judgement;
	JsonBuilder models;
	float8 *sizes;
	int compared;
} Collector;

static float8
share_that_differs(const DiffSummary *summary)
{
	int64 rows = Max(summary->rows[PROD] + summary->unexcused[PROD],
					 summary->rows[CI] + summary->unexcused[CI]);
	int64 identical = summary->rows_by_status[ROW_IDENTICAL];

	if (summary->status == DIFF_IDENTICAL || summary->status == DIFF_NO_OVERLAP)
		return 0;
	return rows > identical ? (float8) (rows - identical) / (float8) rows :
							  SIZE_OF_COLUMN_CHANGE;
}

static void
collect_model(const ModelResult *result, void *argument)
{
	Collector *collector = argument;
	Judgement *judgement = collector->judgement;
	Standing standing = judge_model(judgement, result);
	const char *name = display_name(judgement->names, result->node->owner.id);
	Json model = model_result_to_json(result);
	MemoryContext scratch;

	if (result->status == MODEL_COMPARED)
	{
		collector->compared++;
		if (standing != STANDING_DATA_MOVED && standing != STANDING_SPARED)
			collector->sizes[result->node->index] = share_that_differs(&result->summary);
	}
	model = json_with_member(model, "name", json_of_str(str_from(name)));
	model =
		json_with_member(model, "standing", json_of_str(str_from(standing_names[standing])));

	scratch = MemoryContextSwitchTo(judgement->context);
	json_add_element(&collector->models, json_copy(model));
	MemoryContextSwitchTo(scratch);
}

/* The unique_ids of the models that changed or lie below a change, and need no build. */
static Json
spared_models(const Judgement *judgement)
{
	JsonBuilder ids = {0};
	ListCell *cell;

	json_begin_array(&ids);
	foreach(cell, nodes_by_id(judgement->review->comparison->pr, NK_BUILT))
	{
		const DbtNode *node = lfirst(cell);

		if (judgement->standings[node->index] == STANDING_SPARED)
			json_add_element(&ids, json_of_str(node->owner.id));
	}
	return json_end(&ids);
}

static void
add_verdict(JsonBuilder *document, List *findings, ReviewVerdict if_clean)
{
	ReviewVerdict verdict = verdict_of_findings(findings, if_clean);

	json_add_text(document, "verdict", verdict_names[verdict]);
	json_add_member(document, "passed", json_of_bool(verdict_passes(verdict)));
	json_add_member(document, "findings", findings_to_json(findings));
}

Json
review_document(const Review *review, const char *accept)
{
	Acceptance *acceptance = read_acceptance(review, accept);
	Judgement *judgement = judgement_begin(review);
	Collector collector = {.judgement = judgement,
						   .sizes = alloc_array(float8, review->comparison->pr->node_count)};
	Json nodes = changed_nodes_to_json(review, judgement->names);
	ReviewVerdict if_clean = VERDICT_NO_DATA_DIFFERENCES;
	JsonBuilder document = {0};
	Json spared;

	json_begin_array(&collector.models);
	compare_built_models(review, collect_model, &collector);
	judge_project(judgement);
	accept_findings(acceptance, judgement->findings);

	spared = spared_models(judgement);
	if (collector.compared == 0 && json_size(spared) == 0)
		if_clean = json_size(nodes) == 0 ? VERDICT_NO_CHANGES : VERDICT_NO_MODELS_TO_COMPARE;

	json_begin_object(&document);
	add_verdict(&document, judgement->findings, if_clean);
	json_add_member(&document, "nodes", nodes);
	json_add_member(&document, "models", json_end(&collector.models));
	json_add_member(&document, "spared", spared);
	json_add_member(&document, "has_personal_data", json_of_bool(review->masks != NULL));
	json_add_member(&document, "origins", origins_to_json(judgement, collector.sizes));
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
