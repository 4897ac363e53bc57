/*
 * document.c
 *		A whole review as one JSON document, with its verdict.
 */
#include "postgres.h"

#include "review/document.h"
#include "util/json_builder.h"

static int
compare_by_id(const ListCell *a, const ListCell *b)
{
	CHECK_FOR_INTERRUPTS();
	return str_compare(((AssessedModel *) lfirst(a))->node->identity.unique_id,
					   ((AssessedModel *) lfirst(b))->node->identity.unique_id);
}

static Json
models_to_json(const Assessment *assessment)
{
	List *models = list_copy(assessment->models);
	JsonBuilder array = {0};
	ListCell *cell;

	list_sort(models, compare_by_id);
	json_begin_array(&array);
	foreach(cell, models)
	{
		const AssessedModel *model = lfirst(cell);
		JsonBuilder object = {0};

		json_begin_object(&object);
		foreach_json(member, model->result)
			json_add_member(&object, str_to_cstring(member.key), member.value);
		json_add_text(&object, "name",
					  display_name(assessment->review, model->node->identity.unique_id));
		json_add_text(&object, "standing", standing_names[model->standing]);
		json_add_member(&object, "preview", model->preview);
		json_add_element(&array, json_end(&object));
	}
	return json_end(&array);
}

/* The unique_ids of the models that changed or lie below a change, and need no build. */
static Json
spared_models(const Assessment *assessment)
{
	JsonBuilder ids = {0};
	ListCell *cell;

	json_begin_array(&ids);
	foreach(cell, nodes_by_id(assessment->review->manifests->pr, NK_BUILT))
	{
		const DbtNode *node = lfirst(cell);

		if (standing_of(assessment, node) == STANDING_SPARED)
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

static bool
has_compared_model(const Assessment *assessment)
{
	ListCell *cell;

	foreach(cell, assessment->models)
		if (((const AssessedModel *) lfirst(cell))->is_compared)
			return true;
	return false;
}

Json
review_document(const Assessment *assessment)
{
	const Review *review = assessment->review;
	Json nodes = changed_nodes_to_json(review);
	Json spared = spared_models(assessment);
	ReviewVerdict if_clean = VERDICT_NO_DATA_DIFFERENCES;
	JsonBuilder document = {0};

	if (!has_compared_model(assessment) && json_size(spared) == 0)
		if_clean = json_size(nodes) == 0 ? VERDICT_NO_CHANGES : VERDICT_NO_MODELS_TO_COMPARE;

	json_begin_object(&document);
	add_verdict(&document, list_copy(assessment->findings), if_clean);
	json_add_member(&document, "nodes", nodes);
	json_add_member(&document, "models", models_to_json(assessment));
	json_add_member(&document, "spared", spared);
	json_add_member(&document, "later_sql", later_sql_to_json(review));
	json_add_member(&document, "has_personal_data", json_of_bool(review->masks != NULL));
	json_add_member(&document, "origins", origins_to_json(assessment));
	json_add_member(&document, "graph", downstream_to_json(assessment));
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
