/*
 * code_diffs.c
 *		The nodes that a pull request changes, and its diffs, for a person to read.
 *
 * A report may be public, and compiled SQL can hold a secret or a value from a table.  So it
 * shows only the literals that stand in the project's own text.
 */
#include "postgres.h"

#include "artifact/jinja_lexer.h"
#include "artifact/renderings.h"
#include "artifact/sql_lexer.h"
#include "review/document.h"
#include "review/line_diff.h"
#include "state/changes.h"
#include "state/unlisted_macros.h"
#include "util/json_builder.h"
#include "util/words.h"

typedef struct Masking
{
	StrMap *written; /* the words of the model's code and macros; NULL for that code itself */
	bool hides_strings; /* even those */
	bool hides_words;	/* any that is not written, and not only strings */
	StrMap *numbers;	/* from each hidden text to its number, so that a change still shows */
	int count;
} Masking;

static bool
is_hidden(const Masking *masking, SqlPiece piece)
{
	bool is_written =
		!masking->written || has_name(masking->written, str_to_cstring(piece.text));

	/* A comment may quote a string, and so may the JSON of a hook. */
	if (piece.kind == IN_STRING || piece.kind == IN_DOUBT || str_has(piece.text, '\''))
		return masking->hides_strings || !is_written;
	return masking->hides_words && !is_written;
}

static void
append_masked_piece(StringInfo out, Masking *masking, SqlPiece piece)
{
	Str text = piece.kind == IN_LINE_COMMENT ? str_trim(piece.text) : piece.text;

	if (is_hidden(masking, piece))
	{
		int number = strmap_add(masking->numbers, text, masking->count + 1);

		masking->count = Max(masking->count, number);
		appendStringInfo(out, "<value %d>%s", number,
						 piece.kind == IN_LINE_COMMENT ? "\n" : "");
	}
	else
		str_append(out, piece.text);
}

static void
append_masked_sql(StringInfo out, Masking *masking, Str sql, SqlState *state)
{
	while (sql.len > 0)
	{
		SqlPiece piece = take_sql_piece(&sql, state);
		Str rest = piece.text;

		if (piece.kind != IN_DOUBT)
		{
			append_masked_piece(out, masking, piece);
			continue;
		}

		/* Any word of it may lie in a string. */
		for (Str word = take_word(&rest); word.len > 0; word = take_word(&rest))
		{
			str_append(out, str_slice(piece.text, 0, (int) (word.data - piece.text.data)));
			append_masked_piece(out, masking, (SqlPiece){IN_DOUBT, word});
			piece.text = rest;
		}
		str_append(out, piece.text);
	}
}

static Str
masked_sql(Masking *masking, Str sql)
{
	SqlState state = IN_SQL;
	StringInfoData masked;

	initStringInfo(&masked);
	append_masked_sql(&masked, masking, sql, &state);
	return str_of_buffer(&masked);
}

/* The strings in its Jinja are names, and stay. */
static Str
masked_template(Masking *masking, Str code)
{
	JinjaTokens tokens = jinja_tokens(code);
	SqlState state = IN_SQL;
	StringInfoData masked;

	initStringInfo(&masked);
	for (int at = 0; at < tokens.count; at++)
	{
		Str sql = tokens.items[at].text;
		int start = (int) (sql.data - code.data);

		if (tokens.items[at].kind != JINJA_TEXT)
			continue;
		str_append(&masked, str_slice(code, 0, start));
		append_masked_sql(&masked, masking, sql, &state);
		code = str_rest(code, start + sql.len);
	}
	str_append(&masked, code);
	return str_of_buffer(&masked);
}

/* Adds "lines" and "omitted_lines". */
static void
add_diff(JsonBuilder *object, const List *lines)
{
	int omitted = 0;

	json_add_member(object, "lines", json_of_cstrings(shortened_lines(lines, &omitted)));
	json_add_integer(object, "omitted_lines", omitted);
}

static Str
sql_of_later_runs(const Manifest *manifest, const DbtNode *node)
{
	Renderings sql = renderings_of(manifest, node);

	return sql.later.len > 0 ? sql.later : sql.first;
}

/* The words that either version may spell out, with the names of what it reads. */
static StrMap *
written_words(const Review *review, const DbtNode *node)
{
	StrMap *words = strmap_create(64);
	ListCell *cell;

	foreach(cell, nodes_named_in_sql(review->manifests->pr, node))
	{
		const DbtNode *named = lfirst(cell);
		const DbtNode *previous = version_in_prod(review, named);

		add_words(words, relation_name_of(named));
		if (named != node && !node_is_ephemeral(named))
			continue;
		add_words_of_templates(words, impact_pr(review->impact), named);
		if (previous)
			add_words_of_templates(words, impact_prod(review->impact), previous);
	}
	return words;
}

/* Can the node, or an ephemeral model in it, print what is not in the project's files? */
static bool
may_print_outside_values(const Review *review, const Conditions *sharing_nothing,
						 const DbtNode *node)
{
	ListCell *cell;

	foreach(cell, nodes_named_in_sql(review->manifests->pr, node))
		if ((lfirst(cell) == node || node_is_ephemeral(lfirst(cell))) &&
			can_ask_for(sharing_nothing, CONDITION_ENVIRONMENT | CONDITION_WAREHOUSE,
						mentions_in_code(lfirst(cell))))
			return true;
	return false;
}

static List *
changed_later_lines(const Review *review, const Conditions *sharing_nothing,
					const DbtNode *node)
{
	Masking masking = {.written = written_words(review, node),
					   .hides_strings = has_masked_column(review->masks, node),
					   .hides_words = may_print_outside_values(review, sharing_nothing, node),
					   .numbers = strmap_create(8)};
	Str before = masked_sql(
		&masking, sql_of_later_runs(review->manifests->prod, version_in_prod(review, node)));

	return changed_lines(before,
						 masked_sql(&masking, sql_of_later_runs(review->manifests->pr, node)));
}

Json
later_sql_to_json(const Review *review)
{
	const Conditions *sharing_nothing = NULL;
	JsonBuilder array = {0};
	ListCell *cell;

	json_begin_array(&array);
	foreach(cell, nodes_by_id(review->manifests->pr, NK_MODEL | NK_SNAPSHOT))
	{
		const DbtNode *node = lfirst(cell);
		JsonBuilder object = {0};
		List *lines;

		if (!code_edit_in(review->impact, node).unseen.is_in_later_runs ||
			(conditions_not_shown(review->manifests, node) & CONDITION_EARLIER_RUN))
			continue;
		if (sharing_nothing == NULL)
			sharing_nothing = conditions_find(
				project_facts_of(review->manifests)->macros->pr.graph, strmap_create(0));
		lines = changed_later_lines(review, sharing_nothing, node);
		if (lines == NIL)
			continue;
		json_begin_object(&object);
		json_add_member(&object, "unique_id", json_of_str(node->identity.unique_id));
		json_add_text(&object, "name", display_name(review, node->identity.unique_id));
		add_diff(&object, lines);
		json_add_element(&array, json_end(&object));
	}
	return json_end(&array);
}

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

/* In a model with a personal column, a string in the code may be one of that column's values.
 */
static Json
describe_edit(const Review *review, const Change *change)
{
	const DbtNode *node = manifest_node(review->manifests->pr, change->id);
	bool is_shown = is_written_in_project(change);
	Str before = is_shown ? text_of_value(change->prod) : str_from("");
	Str after = is_shown ? text_of_value(change->pr) : str_from("");
	JsonBuilder edit = {0};

	if (is_shown && node && has_masked_column(review->masks, node))
	{
		Masking masking = {.hides_strings = true, .numbers = strmap_create(8)};

		before = masked_template(&masking, before);
		after = masked_template(&masking, after);
	}
	json_begin_object(&edit);
	json_add_text(&edit, "field", change->field);
	add_diff(&edit, changed_lines(before, after));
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
edited_node_to_json(const Review *review, EditedNode *edited)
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
	json_add_text(&object, "name", display_name(review, edited->unique_id));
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
changed_nodes_to_json(const Review *review)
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
		json_add_element(&array, edited_node_to_json(review, lfirst(cell)));
	return json_end(&array);
}
