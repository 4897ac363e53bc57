/*
 * options.c
 *		How a model is to be compared, according to its manifest.
 */
#include "postgres.h"

#include "utils/float.h"
#include "utils/lsyscache.h"

#include "review/key.h"
#include "review/options.h"
#include "warehouse/location.h"

static Json
read_options(const DbtNode *node)
{
	static const char *const names[] = {"key", "exclude_columns", "tolerance", NULL};
	Json options = checked_member(&node->owner, node_meta(node), "meta.dbt_state", JK_OBJECT);

	foreach_json(option, options)
		if (choice_index(names, option.key) == NOT_FOUND)
			bad_argument(
				errmsg("unknown option \"%.*s\" in meta.dbt_state", STR_ARGS(option.key)),
				errhint_choices(names, "", option.key));
	return options;
}

/* A name that neither side has stays as it is, for the comparison to refuse. */
static List *
column_option(const DbtNode *node, Json options, const char *field, const Oid relids[2])
{
	Json value = checked_member(&node->owner, options, field, JK_STRING | JK_ARRAY);
	List *names = column_names_in(require_each(&node->owner, field, value, JK_STRING));
	ListCell *cell;

	foreach(cell, names)
	{
		foreach_side(side)
		{
			AttrNumber number = find_column_named(relids[side], str_from(lfirst(cell)));

			if (number == InvalidAttrNumber)
				continue;
			lfirst(cell) = get_attname(relids[side], number, false);
			break;
		}
	}
	return names;
}

/* YAML reads 1e-6 as a string. */
static float8
tolerance_option(const DbtNode *node, Json options)
{
	Json value = checked_member(&node->owner, options, "meta.dbt_state.tolerance",
								JK_NUMBER | JK_STRING);

	if (!json_is_set(value))
		return 0;
	return DatumGetFloat8(DirectFunctionCall1(
		float8in, CStringGetDatum(str_to_cstring(json_scalar_text(value)))));
}

/* A pull request may add the column along with the config. */
static const char *
choose_event_time(const Review *review, ModelResult *result, const Oid relids[2])
{
	Json config = node_member(result->node, FIELD_CONFIG, "event_time", JK_STRING);
	const char *name = shared_column_name(relids, json_str(config));
	bool is_usable = name != NULL;

	foreach_side(side)
		is_usable = is_usable && is_event_time_type(
									 get_atttype(relids[side], get_attnum(relids[side], name)));
	if (is_usable)
		return name;

	if (json_is_set(config))
		add_note(
			result,
			"all rows were compared, because one side has no date or timestamp column named",
			str_to_cstring(json_str(config)));
	else if (review->given.start.is_set || review->given.end.is_set)
		add_note(result, "all rows were compared, because it has no event_time", NULL);
	return NULL;
}

static const StrArray *
array_of(const List *names)
{
	StrArray *array = palloc(sizeof(StrArray));
	ListCell *cell;

	*array = (StrArray){palloc(list_length(names) * sizeof(Str)), list_length(names)};
	foreach(cell, names)
		array->items[foreach_current_index(cell)] = str_from(lfirst(cell));
	return names ? array : NULL;
}

void
choose_options(const Review *review, ModelResult *result, DiffRequest *request)
{
	const DbtNode *node = result->node;
	Json options = read_options(node);

	result->excluded =
		column_option(node, options, "meta.dbt_state.exclude_columns", request->relids);
	result->key = column_option(node, options, "meta.dbt_state.key", request->relids);
	if (result->key == NIL)
		result->key =
			infer_key(&review->selection.graph, node, request->relids, result->excluded);
	result->event_time = choose_event_time(review, result, request->relids);
	result->tolerance = tolerance_option(node, options);

	if (result->key == NIL)
	{
		add_note(
			result,
			result->tolerance > 0 ?
				"it has no usable key, so whole rows were compared, without the tolerance" :
				"it has no usable key, so whole rows were compared",
			NULL);
		result->tolerance = Min(result->tolerance, 0);
	}
	if (result->excluded != NIL)
		add_note(result, "columns left out:", join_words(result->excluded, ", "));
	if (result->tolerance > 0)
		add_note(result, "differences within this tolerance were ignored:",
				 psprintf("%g", result->tolerance));

	request->key = array_of(result->key);
	request->exclude_columns = array_of(result->excluded);
	request->tolerance = result->tolerance;
	request->event_time = result->event_time;
	request->given = result->event_time ? review->given : UNBOUNDED;
}
