/*
 * members.c
 *		Reading a review's document.
 */
#include "postgres.h"

#include "report/report.h"

/* More than any table has, and small enough that a sum over all models cannot overflow. */
#define MAX_COUNT 1e12

static StrMap *
index_by_id(Json array)
{
	StrMap *indexes = strmap_create(json_size(array));

	foreach_json(item, array)
		strmap_add(indexes, json_str(json_get(item.value, "unique_id")), item.index);
	return indexes;
}

static StrMap *
nodes_not_fully_checked(const Document *document)
{
	StrMap *ids = strmap_create(0);
	ListCell *cell;

	foreach_json(model, document->models)
		if (member_is(model.value, "standing", "unchecked"))
			strmap_add(ids, json_str(json_get(model.value, "unique_id")), 0);
	foreach(cell, document->findings)
	{
		const Finding *finding = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (finding->unique_id &&
			finding_rules[finding->kind].verdict == VERDICT_NOT_FULLY_CHECKED)
			strmap_add(ids, str_from(finding->unique_id), 0);
	}
	return ids;
}

Document
read_document(Json root)
{
	Document document = {.root = root, .verdict = verdict_of_document(root)};

	document.findings = findings_from_json(json_get(root, "findings"));
	document.nodes = json_get(root, "nodes");
	document.models = json_get(root, "models");
	document.node_indexes = index_by_id(document.nodes);
	document.model_indexes = index_by_id(document.models);
	document.not_fully_checked = nodes_not_fully_checked(&document);
	return document;
}

Json
node_with_id(const Document *document, Str unique_id)
{
	return json_value_at(document->nodes, strmap_get(document->node_indexes, unique_id));
}

Json
model_with_id(const Document *document, Str unique_id)
{
	return json_value_at(document->models, strmap_get(document->model_indexes, unique_id));
}

int64
count_of_json(Json number)
{
	float8 count = json_to_float(number);

	return (int64) Max(0, Min(count, MAX_COUNT));
}

int64
count_in(Json object, const char *key)
{
	return count_of_json(json_get(object, key));
}

bool
member_is(Json object, const char *key, const char *text)
{
	return str_is(json_str(json_get(object, key)), text);
}

char *
name_span(Json node_or_model)
{
	return code_span(json_str(json_get(node_or_model, "name")));
}
