/*
 * rules_conventions.c
 *		The rules that a team sets for itself: meta, owners, tags and names.
 */
#include "postgres.h"

#include "audit/rule_functions.h"
#include "select/wildcard.h"
#include "artifact_rows/owner.h"
#include "warehouse/types.h"

/* Makes the setting's words the check's state.  With none, the check ends as not run. */
static void
require_words(Check *check, const char *name)
{
	check->state = words_of(rule_setting(check, name));
	if (check->state == NIL)
		check->lacks =
			psprintf("its setting \"%s\" is empty. Fill it in, or turn the rule off.", name);
}

/* With no "patterns", the check ends as not run. */
static void
require_patterns(Check *check)
{
	if (json_size(rule_setting(check, "patterns")) == 0)
		check->lacks = "its setting \"patterns\" is empty. Fill it in, or turn the rule off.";
}

void
prepare_required_meta(Check *check)
{
	require_words(check, "keys");
}

/*
 * The value at a path such as sla.hours, which may be missing.  A key that has the dot itself
 * comes first.
 */
static Json
member_at_path(Json object, Str path)
{
	while (json_member(object, path).kind == JK_MISSING && str_has(path, '.'))
	{
		int dot = str_find(path, '.');

		CHECK_FOR_INTERRUPTS();
		object = json_member(object, str_slice(path, 0, dot));
		path = str_rest(path, dot + 1);
	}
	return json_member(object, path);
}

/* Blank text and an empty list or object are no value, but zero and false are. */
static bool
has_value(Json value)
{
	if (value.kind == JK_STRING)
		return has_text(value);
	return value.kind & JK_CONTAINER ? json_size(value) > 0 : json_is_set(value);
}

void
examine_required_meta(Check *check, const DbtNode *node)
{
	Json meta = node_meta(node);
	Json source_meta =
		node->kind == NK_SOURCE ? node_get(node, "source_meta", JK_OBJECT) : MISSING_JSON;
	List *missing = NIL;
	ListCell *cell;

	foreach(cell, (List *) check->state)
	{
		Str key = str_from(lfirst(cell));

		if (!has_value(member_at_path(meta, key)) &&
			!has_value(member_at_path(source_meta, key)))
			missing = relate_word(missing, key);
	}
	report_if_related(check, node, sorted_once(missing));
}

/* The patterns are C strings with wildcards. */
static bool
matches_any(const List *patterns, Str word)
{
	ListCell *cell;

	foreach(cell, patterns)
		if (wildcard_match(str_from(lfirst(cell)), word))
			return true;
	return false;
}

void
examine_required_owner(Check *check, const DbtNode *node)
{
	List *allowed = words_of(rule_setting(check, "owners"));
	List *strangers = NIL;
	bool has_owner = false;
	ListCell *cell;

	foreach(cell, owners_of(check->project->manifest, node))
	{
		Str owner = str_trim(str_from(lfirst(cell)));

		if (owner.len == 0)
			continue;
		has_owner = true;
		if (allowed != NIL && !matches_any(allowed, owner))
			strangers = relate_word(strangers, owner);
	}
	if (!has_owner)
		report_finding(check, node, NIL)->note = "It has no owner.";
	else if (strangers != NIL)
		report_finding(check, node, sorted_once(strangers))->note =
			psprintf("Its owner %.*s is not among those that are allowed.",
					 STR_ARGS(*(Str *) linitial(strangers)));
}

void
prepare_allowed_tags(Check *check)
{
	require_words(check, "tags");
}

/* Adds to a related list each of the tags that matches none of those allowed. */
static List *
append_stray_tags(List *strays, const List *allowed, Json tags)
{
	ListCell *cell;

	foreach(cell, json_words(tags))
		if (!matches_any(allowed, str_from(lfirst(cell))))
			strays = relate_word(strays, str_from(lfirst(cell)));
	return strays;
}

/* A sentence that suggests the nearest allowed tag, if one is near. */
static const char *
advise_on_tag(const List *allowed, Str tag)
{
	Suggestion suggestion = {.word = tag};
	ListCell *cell;

	foreach(cell, allowed)
		suggestion_consider(&suggestion, str_from(lfirst(cell)));
	if (suggestion.found)
		return psprintf("Replace %.*s with %.*s.", STR_ARGS(tag), STR_ARGS(suggestion.best));
	return "Remove each such tag, or allow it.";
}

void
examine_allowed_tags(Check *check, const DbtNode *node)
{
	const List *allowed = check->state;
	List *strays = append_stray_tags(NIL, allowed, node_tags(node));

	foreach_json(column, node_columns(node))
		strays = append_stray_tags(strays, allowed, column_tags(node, column.value));
	if (strays == NIL)
		return;
	strays = sorted_once(strays);
	report_finding(check, node, strays)->note =
		advise_on_tag(allowed, *(Str *) linitial(strays));
}

void
prepare_required_tags(Check *check)
{
	require_words(check, "tags");
}

static bool
has_tag_like(const DbtNode *node, Str pattern)
{
	ListCell *cell;

	foreach(cell, json_words(node_tags(node)))
		if (wildcard_match(pattern, str_from(lfirst(cell))))
			return true;
	return false;
}

void
examine_required_tags(Check *check, const DbtNode *node)
{
	List *missing = NIL;
	ListCell *cell;

	foreach(cell, (List *) check->state)
		if (!has_tag_like(node, str_from(lfirst(cell))))
			missing = relate_word(missing, str_from(lfirst(cell)));
	report_if_related(check, node, sorted_once(missing));
}

/*
 * The state is a list with, for each pattern, the flags of the nodes that its selector takes.
 */
void
prepare_name_patterns(Check *check)
{
	require_patterns(check);
	foreach_json(entry, rule_setting(check, "patterns"))
		check->state =
			lappend(check->state, project_select(check->project, str_to_cstring(entry.key)));
}

void
examine_name_patterns(Check *check, const DbtNode *node)
{
	List *unmatched = NIL;

	foreach_json(entry, rule_setting(check, "patterns"))
	{
		const bool *selected = list_nth(check->state, entry.index);

		if (selected[node->index] && !matches_pattern(entry.value, node_str(node, FIELD_NAME)))
			unmatched = relate_word(unmatched, json_str(entry.value));
	}
	report_if_related(check, node, sorted_once(unmatched));
}

/* The state tells whether two spellings, such as bool and boolean, are one type. */
void
prepare_column_name_patterns(Check *check)
{
	require_patterns(check);
	check->state = type_matcher_create(TYPES_OF_POSTGRES);
}

/* The first pattern that applies to the column and that its name does not match, if any. */
static Json
broken_column_pattern(Check *check, const DbtNode *node, const JsonCursor *column)
{
	Str type = json_str(column_type(node, column->value));

	foreach_json(entry, rule_setting(check, "patterns"))
		if ((str_is(entry.key, "*") || spell_same_type(check->state, entry.key, type)) &&
			!matches_pattern(entry.value, column->key))
			return entry.value;
	return MISSING_JSON;
}

void
examine_column_name_patterns(Check *check, const DbtNode *node)
{
	List *columns = NIL;
	List *demands = NIL;

	foreach_json(column, node_columns(node))
	{
		Json pattern = broken_column_pattern(check, node, &column);

		if (!json_is_set(pattern))
			continue;
		columns = relate_word(columns, column.key);
		demands = lappend(demands, psprintf("%.*s must match %.*s", STR_ARGS(column.key),
											STR_ARGS(json_str(pattern))));
	}
	if (columns != NIL)
		report_finding(check, node, sorted_once(columns))->note = join_words(demands, ", and ");
}
