/*
 * fields.c
 *		The ways of comparing a field that the table of rules chooses from.
 */
#include "postgres.h"

#include "artifact/defaults.h"
#include "state/fields.h"

static void
compare_named_field(NodePair *pair, Field field)
{
	Json prod = node_field(pair->prod, field);
	Json pr = node_field(pair->pr, field);

	if (!json_same_bytes(prod, pr) && !records_equal(str_from(field_name(field)), prod, pr))
		note_difference(pair, field_name(field), prod, pr);
}

static void
compare_member(NodePair *pair, Str key, Json prod, Json pr)
{
	if (!records_equal(key, prod, pr))
		note_difference(pair, psprintf("%s.%.*s", field_name(pair->rule->field), STR_ARGS(key)),
						prod, pr);
}

void
compare_field(NodePair *pair)
{
	const Rule *rule = pair->rule;

	if (rule->member == NULL)
		compare_named_field(pair, rule->field);
	else
		compare_member(pair, str_from(rule->member),
					   json_get(node_field(pair->prod, rule->field), rule->member),
					   json_get(node_field(pair->pr, rule->field), rule->member));
}

void
compare_members(NodePair *pair)
{
	Field field = pair->rule->field;

	foreach_json_pair(member, node_field(pair->prod, field), node_field(pair->pr, field))
		compare_member(pair, member.key, member.left, member.right);
}

/* One instant can be written with different offsets. */
void
compare_timestamp(NodePair *pair)
{
	const char *name = field_name(pair->rule->field);
	Json prod = node_field(pair->prod, pair->rule->field);
	Json pr = node_field(pair->pr, pair->rule->field);

	if (json_same_bytes(prod, pr))
		return;
	if (prod.kind != pr.kind || require_timestamp(&pair->prod->owner, name, prod) !=
									require_timestamp(&pair->pr->owner, name, pr))
		note_difference(pair, name, prod, pr);
}

/* For an array of objects, of which only some members count. */
static void
compare_items(NodePair *pair, bool (*same_item)(Json prod, Json pr))
{
	Field field = pair->rule->field;
	const char *name = field_name(field);
	Json prod =
		require_each(&pair->prod->owner, name, node_field(pair->prod, field), JK_OBJECT);
	Json pr = require_each(&pair->pr->owner, name, node_field(pair->pr, field), JK_OBJECT);
	JsonCursor left = json_cursor(prod);
	JsonCursor right = json_cursor(pr);
	bool same = json_size(prod) == json_size(pr);

	while (same && json_next(&left) && json_next(&right))
		same = same_item(left.value, right.value);
	if (!same)
		note_difference(pair, name, prod, pr);
}

static bool
same_member(Json prod, Json pr, const char *key)
{
	return records_equal(str_from(key), json_get(prod, key), json_get(pr, key));
}

static bool
same_overload(Json prod, Json pr)
{
	return same_member(prod, pr, "defined_in") && same_member(prod, pr, "arguments") &&
		   same_member(prod, pr, "returns") && same_member(prod, pr, "raw_body");
}

void
compare_overloads(NodePair *pair)
{
	compare_items(pair, same_overload);
}

static bool
same_export(Json prod, Json pr)
{
	Json prod_config = json_get(prod, "unrendered_config");
	Json pr_config = json_get(pr, "unrendered_config");

	return same_member(prod, pr, "name") && same_member(prod_config, pr_config, "export_as") &&
		   same_member(prod_config, pr_config, "schema") &&
		   same_member(prod_config, pr_config, "alias");
}

void
compare_exports(NodePair *pair)
{
	compare_items(pair, same_export);
}

void
compare_existence(NodePair *pair)
{
	note_difference(pair, NULL, MISSING_JSON, MISSING_JSON);
}

void
compare_fqn(NodePair *pair)
{
	Json prod = node_fqn(pair->prod);
	Json pr = node_fqn(pair->pr);

	if (!records_equal(str_from("fqn"), prod, pr))
		note_difference(pair, "fqn", prod, pr);
}

static bool
contains_all(Json haystack, Json needles)
{
	StrMap *ids = strmap_create(json_size(haystack));

	foreach_json(id, haystack)
		strmap_add(ids, json_str(id.value), id.index);
	foreach_json(id, needles)
		if (strmap_get(ids, json_str(id.value)) == NOT_FOUND)
			return false;
	return true;
}

/* As sets: neither order nor repetition counts. */
void
compare_parents(NodePair *pair)
{
	Json prod = node_parent_ids(pair->prod);
	Json pr = node_parent_ids(pair->pr);

	if (!json_same_bytes(prod, pr) && !(contains_all(prod, pr) && contains_all(pr, prod)))
		note_difference(pair, "depends_on.nodes", prod, pr);
}

/* A checksum that was never taken equals no other. */
void
compare_file_checksum(NodePair *pair)
{
	Json prod = check_json(&pair->prod->owner, "checksum",
						   node_field(pair->prod, FIELD_CHECKSUM), JK_OBJECT);
	Json pr = check_json(&pair->pr->owner, "checksum", node_field(pair->pr, FIELD_CHECKSUM),
						 JK_OBJECT);
	Str algorithm = json_str(node_member(pair->pr, FIELD_CHECKSUM, "name", JK_STRING));

	if (algorithm.len == 0 || str_is(algorithm, "none") || !json_equal(prod, pr))
		note_difference(pair, "checksum", prod, pr);
}

/*
 * The flag that chooses between these, state_modified_compare_more_unrendered_values,
 * is not in the manifest.  It is on by default from 1.12.
 */
void
compare_source_location(NodePair *pair)
{
	bool unrendered = pair->comparison->pr->artifact.release >= DBT_RELEASE(1, 12, 0);

	compare_named_field(pair, unrendered ? FIELD_UNRENDERED_DATABASE : FIELD_DATABASE);
	compare_named_field(pair, unrendered ? FIELD_UNRENDERED_SCHEMA : FIELD_SCHEMA);
}

static Json
column_description(const DbtNode *node, Str name, Json column)
{
	Json description = json_get(column, "description");

	if (column.kind == JK_MISSING)
		return column;
	if (column.kind != JK_OBJECT)
		wrong_json_kind(&node->owner, str_from(psprintf("columns.%.*s", STR_ARGS(name))),
						column, JK_OBJECT);
	if (json_is_set(description) && description.kind != JK_STRING)
		wrong_json_kind(&node->owner,
						str_from(psprintf("columns.%.*s.description", STR_ARGS(name))),
						description, JK_STRING);
	return json_of_str(json_str(description));
}

/* A column that comes or goes counts, described or not. */
static void
compare_column_descriptions(NodePair *pair)
{
	Json prod_columns = node_field(pair->prod, FIELD_COLUMNS);
	Json pr_columns = node_field(pair->pr, FIELD_COLUMNS);

	if (json_same_bytes(prod_columns, pr_columns))
		return;
	foreach_json_pair(column, prod_columns, pr_columns)
	{
		Json prod = column_description(pair->prod, column.key, column.left);
		Json pr = column_description(pair->pr, column.key, column.right);

		if (!json_same_bytes(prod, pr))
			note_difference(pair, psprintf("columns.%.*s.description", STR_ARGS(column.key)),
							prod, pr);
	}
}

void
compare_persisted_descriptions(NodePair *pair)
{
	Json persist_docs;

	if (pair->pr->kind & NK_DATA_TEST)
		return;
	persist_docs = node_member(pair->pr, FIELD_CONFIG, "persist_docs", JK_OBJECT);
	if (json_is_truthy(json_get(persist_docs, "relation")))
		compare_named_field(pair, FIELD_DESCRIPTION);
	if (json_is_truthy(json_get(persist_docs, "columns")))
		compare_column_descriptions(pair);
}
