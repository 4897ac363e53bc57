/*
 * nodes.c
 *		The nodes that a pull request changes, and its edits to each.
 */
#include "postgres.h"

#include "artifact/jinja_lexer.h"
#include "review/line_diff.h"
#include "review/nodes.h"
#include "state/changes.h"
#include "util/json_builder.h"

/* Of one node.  The pull request itself has them all. */
#define MAX_EDITS 10

/* The changes of one node. */
typedef struct EditedNode
{
	Str unique_id;
	const char *resource_type;
	ChangeKind kind;
	Reasons reasons;
	int edit_count;
	JsonBuilder edits;
} EditedNode;

typedef struct Collector
{
	const Review *review;
	MemoryContext context;
	StrMap *indexes;
	List *nodes;
} Collector;

/*
 * Are the change's values text from the project's files?  Only those are shown, because a
 * report may be public and a value that dbt has rendered can hold a secret from env_var.
 */
static bool
is_written_in_project(const Change *change)
{
	return strcmp(change->field, "raw_code") == 0 ||
		   str_starts_with(str_from(change->field), str_from("macro.")) ||
		   (change->dbt_detects && change->reason == REASON_CONFIGS);
}

static Str
text_of_value(Json value)
{
	if (value.kind == JK_MISSING || value.kind == JK_STRING)
		return json_str(value);
	return str_from(json_to_cstring(value));
}

/* The line with a placeholder for each string of its SQL.  Those in Jinja are names, and stay.
 */
static char *
without_strings(const char *line)
{
	Str rest = str_from(line);
	JinjaTokens tokens = jinja_tokens(rest);
	bool is_in_string = false;
	StringInfoData masked;

	initStringInfo(&masked);
	for (int at = 0; at < tokens.count; at++)
	{
		Str sql = tokens.items[at].kind == JINJA_TEXT ? tokens.items[at].text : str_from("");

		for (const char *c = sql.data; c < sql.data + sql.len; c++)
		{
			CHECK_FOR_INTERRUPTS();
			if (*c != '\'')
				continue;
			if (!is_in_string)
				appendStringInfo(&masked, "%.*s'%s'", (int) (c - rest.data), rest.data,
								 MASK_PLACEHOLDER);
			rest = str_rest(rest, (int) (c + 1 - rest.data));
			is_in_string = !is_in_string;
		}
	}
	if (!is_in_string)
		str_append(&masked, rest);
	return masked.data;
}

/* In a model with a personal column, a string in the code may be one of that column's values.
 */
static Json
describe_edit(const Review *review, const Change *change)
{
	const DbtNode *node = manifest_node(review->manifests->pr, change->id);
	List *lines = NIL;
	int omitted = 0;
	JsonBuilder edit = {0};
	ListCell *cell;

	if (is_written_in_project(change))
		lines = changed_lines(text_of_value(change->prod), text_of_value(change->pr));
	if (lines != NIL && node && has_masked_column(review->masks, node))
		foreach(cell, lines)
			lfirst(cell) = without_strings(lfirst(cell));
	lines = shortened_lines(lines, &omitted);

	json_begin_object(&edit);
	json_add_text(&edit, "field", change->field);
	json_add_member(&edit, "lines", json_of_cstrings(lines));
	json_add_integer(&edit, "omitted_lines", omitted);
	return json_end(&edit);
}

/* Finds the node among those collected, or adds it. */
static EditedNode *
edited_node(Collector *collector, Str unique_id, const char *resource_type, ChangeKind kind)
{
	int count = list_length(collector->nodes);
	int index = strmap_add(collector->indexes, unique_id, count);

	if (index == count)
	{
		EditedNode *node = palloc(sizeof(EditedNode));

		*node =
			(EditedNode){.unique_id = unique_id, .resource_type = resource_type, .kind = kind};
		json_begin_array(&node->edits);
		collector->nodes = lappend(collector->nodes, node);
	}
	return list_nth(collector->nodes, index);
}

/* Runs in memory that is reset after it, so it copies what it keeps. */
static void
collect_change(const Change *change, void *argument)
{
	Collector *collector = argument;
	MemoryContext scratch = MemoryContextSwitchTo(collector->context);
	EditedNode *node = edited_node(collector, change->id, change->resource_type, change->kind);

	node->reasons |= change->reason;
	if (change->kind == CHANGE_MODIFIED && node->edit_count++ < MAX_EDITS)
	{
		Json edit;

		MemoryContextSwitchTo(scratch);
		edit = describe_edit(collector->review, change);
		MemoryContextSwitchTo(collector->context);
		json_add_element(&node->edits, json_copy(edit));
	}
	MemoryContextSwitchTo(scratch);
}

static Json
edited_node_to_json(const Review *review, const NodeNames *names, EditedNode *edited)
{
	static const char *const change_names[] = {
		[CHANGE_ADDED] = "added", [CHANGE_REMOVED] = "removed", [CHANGE_MODIFIED] = "modified"};
	const DbtNode *node = edited->kind == CHANGE_REMOVED ?
							  NULL :
							  manifest_node(review->manifests->pr, edited->unique_id);
	Reasons impact = node ? change_reasons(review->manifests, node) : 0;
	JsonBuilder object = {0};

	json_begin_object(&object);
	json_add_member(&object, "unique_id", json_of_str(edited->unique_id));
	json_add_text(&object, "name", display_name(names, edited->unique_id));
	json_add_text(&object, "resource_type", edited->resource_type);
	json_add_text(&object, "change", change_names[edited->kind]);
	json_add_member(&object, "reasons",
					json_of_cstrings(reason_names(impact ? impact : edited->reasons)));
	json_add_member(&object, "impacted", json_of_bool(node == NULL || impact != 0));
	json_add_member(&object, "dbt_detects",
					json_of_bool(node && state_verdict(review->manifests, node).modified != 0));
	json_add_member(&object, "edits", json_end(&edited->edits));
	return json_end(&object);
}

static int
compare_edited_nodes(const ListCell *a, const ListCell *b)
{
	CHECK_FOR_INTERRUPTS();
	return str_compare(((EditedNode *) lfirst(a))->unique_id,
					   ((EditedNode *) lfirst(b))->unique_id);
}

Json
changed_nodes_to_json(const Review *review, const NodeNames *names)
{
	Collector collector = {review, CurrentMemoryContext, strmap_create(0), NIL};
	JsonBuilder array = {0};
	ListCell *cell;

	read_node_changes(review->manifests, collect_change, &collector);

	/* A large seed is impacted although no field of it differs. */
	foreach_dbt_node(node, review->manifests->pr, NK_ANY)
		if (change_reasons(review->manifests, node))
			edited_node(&collector, node->identity.unique_id, resource_type_name(node->kind),
						CHANGE_MODIFIED);

	list_sort(collector.nodes, compare_edited_nodes);
	json_begin_array(&array);
	foreach(cell, collector.nodes)
		json_add_element(&array, edited_node_to_json(review, names, lfirst(cell)));
	return json_end(&array);
}
