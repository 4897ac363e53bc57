/*
 * key.c
 *		Working out which columns identify a row of a model.
 *
 * dbt's own "primary_key" is no help: it joins columns that are each unique into one
 * key, and cuts a unique combination down to the part that is tested for NULL.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_constraint.h"
#include "utils/lsyscache.h"

#include "review/compare.h"
#include "warehouse/location.h"

/* More than any key has columns. */
#define COST_OF_NULLABLE_KEY PG_INT16_MAX

typedef struct KeySearch
{
	const Graph *graph;
	const DbtNode *node;
	const ModelSides *sides;
	const List *excluded; /* the columns that are not compared, as C strings */
} KeySearch;

List *
column_names_in(Json value)
{
	List *names = NIL;
	Str *parts;
	int count;

	if (value.kind != JK_STRING || str_has(json_str(value), '"'))
		return json_words(value);
	count = str_split(json_str(value), ",", &parts);
	for (int i = 0; i < count; i++)
		names = lappend(names, str_to_cstring(str_trim(parts[i])));
	return names;
}

/*
 * The names as the catalog spells them.  NIL if one of them is an expression, is missing from a
 * side, or is to be left out.
 */
static List *
usable_key(const KeySearch *search, const List *names)
{
	List *key = NIL;
	ListCell *cell;

	foreach(cell, names)
	{
		char *name = shared_column_name(search->sides, str_from(lfirst(cell)));

		if (name == NULL || has_word(search->excluded, name))
			return NIL;
		if (!has_word(key, name))
			key = lappend(key, name);
	}
	return key;
}

static bool
is_primary_key(Json constraint)
{
	return str_is(json_str(json_get(constraint, "type")), "primary_key");
}

/* From a primary_key constraint in the manifest, on the model or on its columns. */
static List *
declared_primary_key(const KeySearch *search)
{
	const DbtNode *node = search->node;
	List *names = NIL;

	foreach_json(constraint, node_field(node, FIELD_CONSTRAINTS))
		if (is_primary_key(constraint.value))
			return usable_key(search, json_words(json_get(constraint.value, "columns")));
	foreach_json(column, node_columns(node))
		foreach_json(constraint, column_constraints(node, column.value))
			if (is_primary_key(constraint.value))
				names = lappend(names, str_to_cstring(column.key));
	return usable_key(search, names);
}

/*
 * The columns in the test's argument.  NIL unless the test has this name, is about this model,
 * and covers all its rows.
 */
static List *
tested_columns(const KeySearch *search, const DbtNode *test, const char *name,
			   const char *argument)
{
	Json arguments = node_member(test, FIELD_TEST_METADATA, "kwargs", JK_OBJECT);

	if (test->kind != NK_GENERIC_TEST || !test->enabled ||
		!str_is(json_str(node_member(test, FIELD_TEST_METADATA, "name", JK_STRING)), name) ||
		!str_equal(json_str(tested_node_id(test)), search->node->identity.unique_id) ||
		json_is_truthy(json_get(node_field(test, FIELD_CONFIG), "where")) ||
		json_is_truthy(json_get(arguments, "row_condition")))
		return NIL;
	return usable_key(search, json_words(json_get(arguments, argument)));
}

/* The lower the better: a uniqueness test lets NULLs repeat, and a short key is more stable. */
static int
cost_of_key(const List *key, const List *not_null)
{
	ListCell *cell;

	foreach(cell, key)
		if (!has_word(not_null, lfirst(cell)))
			return COST_OF_NULLABLE_KEY + list_length(key);
	return list_length(key);
}

/* The best of the keys that a uniqueness test covers. */
static List *
tested_unique(const KeySearch *search)
{
	/* Each is the name of a test, and the argument that has its columns. */
	static const char *const uniqueness_tests[][2] = {
		{"unique", "column_name"},
		{"unique_combination_of_columns", "combination_of_columns"},
		{"expect_compound_columns_to_be_unique", "column_list"},
		{"primary_key", "column_name"}, /* these four are dbt_constraints' */
		{"primary_key", "column_names"},
		{"unique_key", "column_name"},
		{"unique_key", "column_names"},
	};
	static const char *const not_null_tests[][2] = {
		{"not_null", "column_name"},
		{"primary_key", "column_name"},
		{"primary_key", "column_names"},
	};
	List *tests = NIL;
	List *not_null = NIL;
	List *best = NIL;
	ListCell *cell;

	foreach_neighbor(child, &search->graph->children, search->node->index)
		tests = lappend(tests, &search->graph->manifest->nodes[*child]);
	foreach(cell, sort_by_id(tests))
		for (Size i = 0; i < lengthof(not_null_tests); i++)
			not_null =
				list_concat(not_null, tested_columns(search, lfirst(cell), not_null_tests[i][0],
													 not_null_tests[i][1]));

	foreach(cell, tests)
	{
		CHECK_FOR_INTERRUPTS();
		for (Size i = 0; i < lengthof(uniqueness_tests); i++)
		{
			List *key = tested_columns(search, lfirst(cell), uniqueness_tests[i][0],
									   uniqueness_tests[i][1]);

			if (key &&
				(best == NIL || cost_of_key(key, not_null) < cost_of_key(best, not_null)))
				best = key;
		}
	}
	return best;
}

static List *
configured_unique_key(const KeySearch *search)
{
	return usable_key(search, column_names_in(node_member(search->node, FIELD_CONFIG,
														  "unique_key", JK_STRING | JK_ARRAY)));
}

/* It comes first for a snapshot, whose tests and constraints are about all its history. */
static List *
snapshot_unique_key(const KeySearch *search)
{
	return search->node->kind == NK_SNAPSHOT ? configured_unique_key(search) : NIL;
}

/* The primary key of CI's relation, or else of prod's. */
static List *
own_primary_key(const KeySearch *search)
{
	static const Side order[] = {CI, PROD};
	List *key = NIL;

	if (are_previewed(search->sides))
		return NIL;
	for (Size i = 0; i < lengthof(order) && key == NIL; i++)
	{
		Oid relid = search->sides->relids[order[i]];
		Oid constraint;
		Bitmapset *numbers = get_primary_key_attnos(relid, true, &constraint);
		List *names = NIL;
		int bit = -1;

		while ((bit = bms_next_member(numbers, bit)) >= 0)
		{
			AttrNumber number = (AttrNumber) (bit + FirstLowInvalidHeapAttributeNumber);

			names = lappend(names, psprintf("\"%s\"", get_attname(relid, number, false)));
		}
		key = usable_key(search, names);
	}
	return key;
}

List *
infer_key(const Graph *graph, const DbtNode *node, const ModelSides *sides,
		  const List *excluded)
{
	static List *(*const sources[])(const KeySearch *) = {
		snapshot_unique_key, declared_primary_key, tested_unique, configured_unique_key,
		own_primary_key};
	KeySearch search = {graph, node, sides, excluded};
	List *key = NIL;

	for (Size i = 0; i < lengthof(sources) && key == NIL; i++)
		key = sources[i](&search);
	return key;
}
