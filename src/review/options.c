/*
 * options.c
 *		How a model asks to be compared, in meta.dbt_state.
 */
#include "postgres.h"

#include "utils/float.h"

#include "review/key.h"
#include "review/options.h"
#include "util/spelling.h"

static List *
column_option(const DbtNode *node, Json options, const char *field)
{
	Json value = checked_member(&node->identity, options, field, JK_STRING | JK_ARRAY);

	return column_names_in(require_each(&node->identity, field, value, JK_STRING));
}

/* YAML reads 1e-6 as a string. */
static float8
tolerance_option(const DbtNode *node, Json options, const char *field, float8 limit)
{
	Json value = checked_member(&node->identity, options, field, JK_NUMBER | JK_STRING);
	const char *text;
	char *end;
	float8 number;

	if (!json_is_set(value))
		return 0;
	text = str_to_cstring(json_scalar_text(value));
	number = strtod(text, &end);
	if (end == text || *end != '\0')
		bad_argument(errmsg("%s must be a number, not \"%s\"", field, text));
	if (!(number >= 0 && number < limit))
		bad_argument(errmsg("%s must be at least 0 and less than %g", field, limit));
	return number;
}

static WindowOption
window_option(const DbtNode *node, Json options)
{
	static const char *const names[] = {"overlap", "all", NULL};
	const char *field = "meta.dbt_state.window";
	Json value = checked_member(&node->identity, options, field, JK_STRING);

	return json_is_set(value) ? (WindowOption) require_choice(field, names, json_str(value)) :
								WINDOW_UNSET;
}

ModelOptions
read_model_options(const DbtNode *node)
{
	static const char *const names[] = {
		"key",	  "exclude_columns", "tolerance",		 "absolute_tolerance",
		"window", "sensitive",		 "audit_exceptions", NULL};
	Json options =
		checked_member(&node->identity, node_meta(node), "meta.dbt_state", JK_OBJECT);

	foreach_json(option, options)
		if (choice_index(names, option.key) == NOT_FOUND)
			bad_argument(
				errmsg("unknown option \"%.*s\" in meta.dbt_state", STR_ARGS(option.key)),
				errhint_choices(names, "", option.key));

	return (ModelOptions){
		.key = column_option(node, options, "meta.dbt_state.key"),
		.exclude_columns = column_option(node, options, "meta.dbt_state.exclude_columns"),
		.tolerance = tolerance_option(node, options, "meta.dbt_state.tolerance", 1),
		.absolute_tolerance = tolerance_option(
			node, options, "meta.dbt_state.absolute_tolerance", get_float8_infinity()),
		.window = window_option(node, options)};
}

/* Prod's are not checked, because the pull request may be mending a fault in them. */
List *
loosened_options(const DbtNode *prod, const DbtNode *pr)
{
	static const char *const lenient[] = {"exclude_columns", "tolerance", "absolute_tolerance",
										  "window"};
	Json before = json_get(node_meta(prod), "dbt_state");
	Json after = json_get(node_meta(pr), "dbt_state");
	List *settings = NIL;

	for (Size i = 0; i < lengthof(lenient); i++)
	{
		List *known = json_words(json_get(before, lenient[i]));
		ListCell *cell;

		foreach(cell, json_words(json_get(after, lenient[i])))
			if (!has_word(known, lfirst(cell)) && strcmp(lfirst(cell), "all") != 0)
				settings =
					lappend(settings, psprintf("%s \"%s\"", lenient[i], (char *) lfirst(cell)));
	}
	return settings;
}
