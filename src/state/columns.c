/*
 * columns.c
 *		Comparing the columns and descriptions that two versions of a node declare.
 */
#include "postgres.h"

#include "artifact/defaults.h"
#include "state/columns.h"
#include "state/conditions.h"
#include "state/config.h"
#include "state/fields.h"

/* A column that both versions declare. */
typedef struct ColumnPair
{
	const char *field; /* "columns.NAME" */
	Json prod;
	Json pr;
} ColumnPair;

/* Notes each column that came or went, and returns the others as ColumnPairs if any differs. */
static List *
pair_columns(NodePair *pair)
{
	Json prod = node_columns(pair->prod);
	Json pr = node_columns(pair->pr);
	List *shared = NIL;

	if (json_same_bytes(prod, pr))
		return NIL;
	foreach_json_pair(column, prod, pr)
	{
		const char *field = psprintf("columns.%.*s", STR_ARGS(column.key));
		ColumnPair *both;

		if (column.left.kind == JK_MISSING || column.right.kind == JK_MISSING)
		{
			note_difference(pair, field, column.left, column.right);
			continue;
		}
		both = palloc(sizeof(ColumnPair));
		*both = (ColumnPair){field, column.left, column.right};
		shared = lappend(shared, both);
	}
	return shared;
}

static void
compare_named_members(NodePair *pair, const ColumnPair *column, Choices members)
{
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; members[i]; i++)
		compare_member(pair, column->field, str_from(members[i]),
					   json_get(column->prod, members[i]), json_get(column->pr, members[i]));
}

void
compare_column_members(NodePair *pair, Choices members)
{
	ListCell *cell;

	foreach(cell, pair_columns(pair))
		compare_named_members(pair, lfirst(cell), members);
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

/* Compares all that is declared of each column. */
void
compare_columns(NodePair *pair)
{
	static const char *const inherited_in_dbt2[] = {"tags", "meta", NULL};
	ListCell *cell;

	foreach(cell, pair_columns(pair))
	{
		const ColumnPair *column = lfirst(cell);

		compare_other_members(pair, column->field, column->prod, column->pr);
		compare_other_members(pair, psprintf("%s.config", column->field),
							  json_get(column->prod, "config"), json_get(column->pr, "config"));
		if (!crosses_to_dbt2(pair))
			compare_named_members(pair, column, inherited_in_dbt2);
	}
}

/* Missing if the column is, and empty if it has no description.  Raises on a wrong type. */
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

/* A description counts for dbt only if persist_docs writes it into the database. */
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

/* The properties that select nothing by themselves. */
static void
compare_properties(NodePair *pair)
{
	compare_named_field(pair, FIELD_DESCRIPTION);
	compare_columns(pair);
	compare_labels(pair);
}

/*
 * Those properties count for a node whose own Jinja reads them: a model may loop over
 * model.columns, say, in its SQL or in a hook.
 */
void
compare_properties_read(NodePair *pair)
{
	List *differences = trial_differences(pair, compare_properties);

	if (differences != NIL &&
		depends_on(pair->facts->conditions, CONDITION_PROPERTIES, mentions_in_node(pair->pr)))
		pair->differences = list_concat(pair->differences, differences);
}
