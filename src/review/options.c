/*
 * options.c
 *		How a model asks to be compared, in meta.dbt_state.
 */
#include "postgres.h"

#include "utils/float.h"

#include "review/compare.h"
#include "review/options.h"
#include "util/json_builder.h"
#include "util/spelling.h"

/* By WindowOption. */
static const char *const window_names[] = {"overlap", "all", NULL};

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
	const char *field = "meta.dbt_state.window";
	Json value = checked_member(&node->identity, options, field, JK_STRING);

	return json_is_set(value) ?
			   (WindowOption) require_choice(field, window_names, json_str(value)) :
			   WINDOW_UNSET;
}

ModelOptions
read_model_options(const DbtNode *node)
{
	static const char *const names[] = {
		"key",	  "exclude_columns", "tolerance",		 "absolute_tolerance",
		"window", "sensitive",		 "audit_exceptions", "refresh",
		NULL};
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

/* The member of meta.dbt_state as it is written, with no check of its type. */
static Json
raw_option(const DbtNode *node, const char *name)
{
	return json_get(json_get(node_meta(node), "dbt_state"), name);
}

char *
line_that_declares_refresh(const Manifest *manifest, const DbtNode *node)
{
	Str now = json_str(json_get(json_get(manifest->artifact.root, "metadata"), "generated_at"));
	JsonBuilder options = {0};

	/* dbt merges only the top level of meta, so the line must repeat the other options. */
	json_begin_object(&options);
	foreach_json(option, json_get(node_meta(node), "dbt_state"))
		if (json_is_set(option.value))
			json_add_member(&options, str_to_cstring(option.key), option.value);

	/* Any text will do that has not been used before. */
	json_add_member(&options, "refresh", json_of_str(str_slice(now, 0, str_find(now, '.'))));
	return psprintf(node->kind == NK_SEED ? "meta: {\"dbt_state\": %s}" :
											"{{ config(meta={\"dbt_state\": %s}) }}",
					json_to_cstring(json_end(&options)));
}

/* 0 if the option is not set, or is no number. */
static float8
raw_tolerance(const DbtNode *node, const char *name)
{
	const List *words = json_words(raw_option(node, name));

	return words ? strtod(linitial(words), NULL) : 0;
}

static bool
has_window(const DbtNode *node, WindowOption window)
{
	return str_is(json_str(raw_option(node, "window")), window_names[window]);
}

List *
loosened_options(const DbtNode *prod, const DbtNode *pr)
{
	static const char *const tolerances[] = {"tolerance", "absolute_tolerance"};
	const List *excluded_before = json_words(raw_option(prod, "exclude_columns"));
	List *settings = NIL;
	ListCell *cell;

	foreach(cell, json_words(raw_option(pr, "exclude_columns")))
	{
		CHECK_FOR_INTERRUPTS();
		if (!has_word(excluded_before, lfirst(cell)))
			settings =
				lappend(settings, psprintf("exclude_columns \"%s\"", (char *) lfirst(cell)));
	}
	for (Size i = 0; i < lengthof(tolerances); i++)
		if (raw_tolerance(pr, tolerances[i]) > raw_tolerance(prod, tolerances[i]))
			settings = lappend(
				settings, psprintf("%s \"%.*s\"", tolerances[i],
								   STR_ARGS(json_scalar_text(raw_option(pr, tolerances[i])))));
	if (has_window(pr, WINDOW_OVERLAP) && !has_window(prod, WINDOW_OVERLAP))
		settings = lappend(settings, "window \"overlap\"");
	return settings;
}

bool
brings_new_window(const DbtNode *prod, const DbtNode *pr)
{
	return has_window(prod, WINDOW_ALL) ||
		   !json_equal(json_get(node_field(prod, FIELD_CONFIG), "event_time"),
					   json_get(node_field(pr, FIELD_CONFIG), "event_time"));
}
