/*
 * evaluator_seed.c
 *		The rows of dbt-project-evaluator's exceptions seed.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"

#include "audit/evaluator_seed.h"

/* Whose property a column of the package's tables holds, and so what a match excuses. */
typedef enum Holder
{
	OF_NODE,			 /* the finding's node; a match excuses the finding */
	OF_EACH_RELATED,	 /* one related item in each row; a match excuses that item */
	OF_ALL_RELATED,		 /* all related items, joined by commas; a match excuses the finding */
	OF_NODE_AND_RELATED, /* the same, with the node among them */
	OF_PARENT			 /* OF_NODE in rules_about_children, and else OF_EACH_RELATED */
} Holder;

/* The value that such a column has for a node. */
typedef Str (*Property)(const AuditedProject *project, const DbtNode *node);

typedef struct SeedColumn
{
	const char *name;
	Holder holder;
	Property property;
} SeedColumn;

static Str
name_of(const AuditedProject *project pg_attribute_unused(), const DbtNode *node)
{
	return name_in_dbt(node);
}

static Str
source_name_of(const AuditedProject *project pg_attribute_unused(), const DbtNode *node)
{
	return node_str(node, FIELD_SOURCE_NAME);
}

/* As in database.schema.table. */
static Str
location_of(const AuditedProject *project pg_attribute_unused(), const DbtNode *node)
{
	Str database = node_str(node, FIELD_DATABASE);

	return str_from(psprintf("%.*s%s%.*s.%.*s", STR_ARGS(database), database.len > 0 ? "." : "",
							 STR_ARGS(node_str(node, FIELD_SCHEMA)),
							 STR_ARGS(node_str(node, FIELD_IDENTIFIER))));
}

static Str
resource_type_of(const AuditedProject *project pg_attribute_unused(), const DbtNode *node)
{
	return str_from(resource_type_name(node->kind));
}

static Str
layer_of(const AuditedProject *project, const DbtNode *node)
{
	const Layer *layer = facts_of(project, node)->layer;

	return layer ? layer->name : str_from("");
}

/* The name up to its first underscore, and then an underscore. */
static Str
prefix_of(const AuditedProject *project pg_attribute_unused(), const DbtNode *node)
{
	Str name = node_str(node, FIELD_NAME);

	return str_from(psprintf("%.*s_", str_find(name, '_'), name.data));
}

static Str
path_of(const AuditedProject *project pg_attribute_unused(), const DbtNode *node)
{
	return code_file_of(node);
}

/* With a slash at its end, as the package has it. */
static Str
folder_of(const AuditedProject *project pg_attribute_unused(), const DbtNode *node)
{
	Str directory = directory_of(node);

	return str_from(psprintf("%.*s/", STR_ARGS(directory)));
}

static Str
access_of(const AuditedProject *project pg_attribute_unused(), const DbtNode *node)
{
	return node->kind == NK_MODEL ? node_access(node) : str_from("");
}

static Str
materialization_of(const AuditedProject *project pg_attribute_unused(), const DbtNode *node)
{
	return node_materialization(node);
}

static const SeedColumn seed_columns[] = {
	{"resource_name", OF_NODE, name_of},
	{"child", OF_NODE, name_of},
	{"model", OF_NODE, name_of},
	{"model_name", OF_NODE, name_of},
	{"exposure_name", OF_NODE, name_of},
	{"source_name", OF_NODE, source_name_of},
	{"source_db_location", OF_NODE, location_of},
	{"resource_type", OF_NODE, resource_type_of},
	{"child_resource_type", OF_NODE, resource_type_of},
	{"model_type", OF_NODE, layer_of},
	{"child_model_type", OF_NODE, layer_of},
	{"prefix", OF_NODE, prefix_of},
	{"file_path", OF_NODE, path_of},
	{"current_file_path", OF_NODE, path_of},
	{"change_test_directory_to", OF_NODE, folder_of},
	{"access", OF_NODE, access_of},
	{"parent", OF_PARENT, name_of},
	{"parent_resource_name", OF_PARENT, name_of},
	{"parent_resource_type", OF_PARENT, resource_type_of},
	{"parent_model_type", OF_PARENT, layer_of},
	{"parent_access", OF_PARENT, access_of},
	{"parent_model_materialization", OF_PARENT, materialization_of},
	{"parent_and_child", OF_EACH_RELATED, name_of},
	{"test_name", OF_EACH_RELATED, name_of},
	{"current_test_directory", OF_EACH_RELATED, folder_of},
	{"model_children", OF_ALL_RELATED, name_of},
	{"leaf_children", OF_ALL_RELATED, name_of},
	{"source_parents", OF_ALL_RELATED, name_of},
	{"hard_coded_references", OF_ALL_RELATED, name_of},
	{"source_names", OF_NODE_AND_RELATED, name_of},
};

/* The rules that report on a parent, and relate its children. */
static const char *const rules_about_children[] = {"model_fanout", "source_fanout",
												   "unused_sources", NULL};

static const SeedColumn *
require_column(Str name, const char *place)
{
	const char *names[lengthof(seed_columns) + 1] = {NULL};

	for (Size i = 0; i < lengthof(seed_columns); i++)
		names[i] = seed_columns[i].name;
	return &seed_columns[require_choice(place, names, name)];
}

/* A string that the row must have, trimmed. */
static Str
row_value(const Identity *identity, const JsonCursor *row, const char *key)
{
	const char *field = psprintf("evaluator_exceptions[%d].%s", row->index, key);

	return str_trim(json_str(required_member(identity, row->value, field, JK_STRING)));
}

/* LIKE would raise for such a pattern too, but only once a value had matched all the rest. */
static bool
ends_in_escape(Str pattern)
{
	int position = 0;

	while (position < pattern.len)
		position += pattern.data[position] == '\\' ? 2 : 1;
	return position > pattern.len;
}

SeedException *
read_seed_exception(const Identity *identity, const JsonCursor *row)
{
	const char *field = psprintf("evaluator_exceptions[%d]", row->index);
	const char *place = describe_field(identity, str_from(field));
	SeedException *exception = palloc(sizeof(SeedException));
	Str pattern;

	require_json(identity, field, row->value, JK_OBJECT);
	exception->rule = require_rule(row_value(identity, row, "fct_name"), place);
	exception->column = require_column(row_value(identity, row, "column_name"),
									   psprintf("column_name in %s", place));
	pattern = row_value(identity, row, "id_to_exclude");
	if (ends_in_escape(pattern))
		bad_argument(errmsg("id_to_exclude in %s must not end with a backslash", place));
	exception->pattern = str_to_datum(pattern);
	return exception;
}

static bool
is_like(const SeedException *exception, Str value)
{
	Datum text = str_to_datum(value);
	bool matches = DatumGetBool(
		DirectFunctionCall2Coll(textlike, C_COLLATION_OID, text, exception->pattern));

	CHECK_FOR_INTERRUPTS();
	pfree(DatumGetPointer(text));
	return matches;
}

/* A related item that is no node stands for itself. */
static Str
property_of_related(const AuditedProject *project, const SeedColumn *column, const Str *item)
{
	const DbtNode *node = manifest_node(project->manifest, *item);

	return node ? column->property(project, node) : *item;
}

/* The property of each related item, joined by commas. */
static Str
property_of_all(const AuditedProject *project, const SeedColumn *column, const List *related)
{
	List *values = NIL;
	ListCell *cell;

	foreach(cell, related)
		values =
			lappend(values, str_to_cstring(property_of_related(project, column, lfirst(cell))));
	return str_from(join_words(values, ", "));
}

/*
 * Takes the related items that match out of the finding.  Returns whether that took the last.
 */
static bool
drop_matching_related(const AuditedProject *project, const SeedException *exception,
					  AuditFinding *finding)
{
	bool had_any = finding->related != NIL;
	List *kept = NIL;
	ListCell *cell;

	foreach(cell, finding->related)
		if (!is_like(exception, property_of_related(project, exception->column, lfirst(cell))))
			kept = lappend(kept, lfirst(cell));
	finding->related = kept;
	return had_any && kept == NIL;
}

/* Does the row excuse the whole finding?  One that excuses some related items drops those. */
static bool
excuses(const AuditedProject *project, const SeedException *exception, AuditFinding *finding)
{
	const SeedColumn *column = exception->column;
	Holder holder = column->holder;
	List *related = finding->related;

	if (holder == OF_PARENT)
	{
		bool node_is_parent =
			choice_index(rules_about_children, str_from(exception->rule->name)) != NOT_FOUND;

		holder = node_is_parent ? OF_NODE : OF_EACH_RELATED;
	}

	if (holder == OF_NODE)
		return is_like(exception, column->property(project, finding->node));
	if (holder == OF_EACH_RELATED)
		return drop_matching_related(project, exception, finding);
	if (holder == OF_NODE_AND_RELATED)
		related = sorted_once(relate_node(list_copy(related), finding->node));
	return is_like(exception, property_of_all(project, column, related));
}

/* The same for all the rows of the rule.  None excuses a finding on the project as a whole. */
static bool
is_excused(const Check *check, AuditFinding *finding)
{
	ListCell *cell;

	if (finding->node == NULL)
		return false;
	foreach(cell, check->config->seed_exceptions)
		if (excuses(check->project, lfirst(cell), finding))
			return true;
	return false;
}

void
apply_seed_exceptions(Check *check)
{
	List *kept = NIL;
	ListCell *cell;

	if (check->config->seed_exceptions == NIL)
		return;
	foreach(cell, check->findings)
		if (!is_excused(check, lfirst(cell)))
			kept = lappend(kept, lfirst(cell));
	check->findings = kept;
}
