/*
 * fields.c
 *		Comparing fields, columns and descriptions, in the ways that the rules choose from.
 */
#include "postgres.h"

#include "artifact/defaults.h"
#include "state/conditions.h"
#include "state/rules.h"
#include "state/written_config.h"

void
compare_named_field(NodePair *pair, Field field)
{
	Json prod = node_field(pair->prod, field);
	Json pr = node_field(pair->pr, field);

	if (!json_same_bytes(prod, pr) && !records_equal(str_from(field_name(field)), prod, pr))
		note_difference(pair, field_name(field), prod, pr);
}

void
compare_member(NodePair *pair, const char *parent, Str key, Json prod, Json pr)
{
	if (!records_equal(key, prod, pr))
		note_difference(pair, psprintf("%s.%.*s", parent, STR_ARGS(key)), prod, pr);
}

void
compare_field(NodePair *pair)
{
	compare_named_field(pair, pair->rule->field);
}

/* Takes a path with dots, from the top of the node. */
static void
compare_at(NodePair *pair, const char *path)
{
	Json prod = pair->prod->json;
	Json pr = pair->pr->json;
	Str *keys;
	int count = str_split(str_from(path), ".", &keys);

	for (int i = 0; i < count; i++)
	{
		prod = json_member(prod, keys[i]);
		pr = json_member(pr, keys[i]);
	}
	if (!records_equal(keys[count - 1], prod, pr))
		note_difference(pair, path, prod, pr);
}

void
compare_path(NodePair *pair)
{
	compare_at(pair, pair->rule->path);
}

/* Notes each member of the field, which is an object, by itself. */
void
compare_members(NodePair *pair)
{
	Field field = pair->rule->field;

	foreach_json_pair(member, node_field(pair->prod, field), node_field(pair->pr, field))
		compare_member(pair, field_name(field), member.key, member.left, member.right);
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
	if (prod.kind != pr.kind || require_timestamp(&pair->prod->identity, name, prod) !=
									require_timestamp(&pair->pr->identity, name, pr))
		note_difference(pair, name, prod, pr);
}

/* For an array of objects, of which only some members count. */
static void
compare_items(NodePair *pair, bool (*same_item)(Json prod, Json pr))
{
	Field field = pair->rule->field;
	const char *name = field_name(field);
	Json prod =
		require_each(&pair->prod->identity, name, node_field(pair->prod, field), JK_OBJECT);
	Json pr = require_each(&pair->pr->identity, name, node_field(pair->pr, field), JK_OBJECT);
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

	/* dbt 2 leaves "analysis" out of an fqn. */
	if (pair->pr->kind == NK_ANALYSIS && crosses_to_dbt2(pair))
		compare_named_field(pair, FIELD_ORIGINAL_FILE_PATH);
	else if (!records_equal(str_from("fqn"), prod, pr))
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

/* dbt 2 leaves a metric out of the parents if it does not read that metric's YAML. */
void
compare_exposure_parents(NodePair *pair)
{
	compare_parents(pair);
	if (involves_dbt2(pair))
		compare_at(pair, "metrics");
}

/* Does a release of dbt 2 not record how the source's schema is written? */
static bool
lacks_unrendered_location(const Manifest *manifest, const DbtNode *source)
{
	return is_from_dbt2(manifest) &&
		   !json_is_set(node_field(source, FIELD_UNRENDERED_SCHEMA)) &&
		   !str_equal(node_str(source, FIELD_SCHEMA), node_str(source, FIELD_SOURCE_NAME));
}

/*
 * The flag that chooses between these, state_modified_compare_more_unrendered_values,
 * is not in the manifest.  It is on by default from 1.12.
 */
void
compare_source_location(NodePair *pair)
{
	bool unrendered = pair->manifests->pr->artifact.release >= DBT_RELEASE(1, 12, 0) &&
					  !lacks_unrendered_location(pair->manifests->prod, pair->prod) &&
					  !lacks_unrendered_location(pair->manifests->pr, pair->pr);

	compare_named_field(pair, unrendered ? FIELD_UNRENDERED_DATABASE : FIELD_DATABASE);
	compare_named_field(pair, unrendered ? FIELD_UNRENDERED_SCHEMA : FIELD_SCHEMA);
}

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
	List *differences = differences_by(pair, compare_properties);

	if (differences != NIL &&
		can_ask_for(pair->facts->conditions, CONDITION_PROPERTIES, mentions_in_node(pair->pr)))
		pair->differences = list_concat(pair->differences, differences);
}
