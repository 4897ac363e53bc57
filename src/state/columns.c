/*
 * columns.c
 *		Comparing the columns that two versions of a node declare.
 */
#include "postgres.h"

#include "artifact/defaults.h"
#include "state/columns.h"
#include "state/config.h"
#include "state/fields.h"

void
compare_column_members(NodePair *pair, Choices members)
{
	Json prod = node_columns(pair->prod);
	Json pr = node_columns(pair->pr);

	if (json_same_bytes(prod, pr))
		return;
	foreach_json_pair(column, prod, pr)
	{
		const char *field = psprintf("columns.%.*s", STR_ARGS(column.key));

		if (column.left.kind == JK_MISSING || column.right.kind == JK_MISSING)
			note_difference(pair, field, column.left, column.right);
		else
			for (int i = 0; members[i]; i++)
				compare_member(pair, field, str_from(members[i]),
							   json_get(column.left, members[i]),
							   json_get(column.right, members[i]));
	}
}

/* Releases of dbt differ in the empty members that they write. */
static void
compare_other_members(NodePair *pair, const char *field, Json prod, Json pr)
{
	/* The last two follow from the key and the description. */
	static const char *const compared_elsewhere[] = {"tags", "meta",	   "config",
													 "name", "doc_blocks", NULL};

	foreach_json_pair(member, prod, pr)
		if (choice_index(compared_elsewhere, member.key) == NOT_FOUND &&
			!(is_blank_value(member.left) && is_blank_value(member.right)))
			compare_member(pair, field, member.key, member.left, member.right);
}

void
compare_columns(NodePair *pair)
{
	static const char *const inherited_in_dbt2[] = {"tags", "meta", NULL};
	Json prod = node_columns(pair->prod);
	Json pr = node_columns(pair->pr);

	if (json_same_bytes(prod, pr))
		return;
	foreach_json_pair(column, prod, pr)
	{
		const char *field = psprintf("columns.%.*s", STR_ARGS(column.key));

		if (column.left.kind == JK_MISSING || column.right.kind == JK_MISSING)
		{
			note_difference(pair, field, column.left, column.right);
			continue;
		}
		compare_other_members(pair, field, column.left, column.right);
		compare_other_members(pair, psprintf("%s.config", field),
							  json_get(column.left, "config"),
							  json_get(column.right, "config"));
	}
	if (!crosses_to_dbt2(pair))
		compare_column_members(pair, inherited_in_dbt2);
}

static Json
column_description(const DbtNode *node, Str name, Json column)
{
	Json description = json_get(column, "description");

	if (column.kind == JK_MISSING)
		return column;
	if (column.kind != JK_OBJECT)
		wrong_json_kind(&node->identity, str_from(psprintf("columns.%.*s", STR_ARGS(name))),
						column, JK_OBJECT);
	if (json_is_set(description) && description.kind != JK_STRING)
		wrong_json_kind(&node->identity,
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
