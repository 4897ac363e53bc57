/*
 * rules_testing.c
 *		The rules on primary keys and freshness.
 */
#include "postgres.h"

#include "audit/rule_functions.h"

/* The setting "tests", as the check's state. */
typedef struct KeyTests
{
	List *alternatives; /* each a list of the ColumnTests that one column must all have */
	const char *advice; /* the same in words */
} KeyTests;

/* Takes unique, dbt_utils.expression_is_true, or a macro's name such as dbt.test_unique. */
static ColumnTest *
parse_test_name(Str text)
{
	ColumnTest *test = palloc(sizeof(ColumnTest));
	int dot = str_find_last(text, ".");
	Str macro_prefix = str_from("test_");

	*test = (ColumnTest){str_slice(text, 0, Max(dot, 0)), str_rest(text, dot + 1), {"", 0}};
	if (dot >= 0 && str_starts_with(test->name, macro_prefix))
		test->name = str_rest(test->name, macro_prefix.len);
	return test;
}

void
prepare_primary_key_tests(Check *check)
{
	KeyTests *state = palloc0(sizeof(KeyTests));
	List *choices = NIL;

	foreach_json(alternative, rule_setting(check, "tests"))
	{
		List *names = words_of(alternative.value);
		List *tests = NIL;
		ListCell *cell;

		foreach(cell, names)
			tests = lappend(tests, parse_test_name(str_from(lfirst(cell))));
		state->alternatives = lappend(state->alternatives, tests);
		choices = lappend(choices, join_words(names, " and "));
	}
	state->advice = choices ? join_words(choices, ", or ") : "a primary_key constraint";
	check->state = state;
}

static bool
is_constraint_of_type(Json constraint, const char *type)
{
	return str_is(json_str(json_get(constraint, "type")), type);
}

static bool
has_constraint(Json constraints, const char *type)
{
	foreach_json(constraint, constraints)
		if (is_constraint_of_type(constraint.value, type))
			return true;
	return false;
}

/*
 * Only a table with an enforced contract gets its constraints, and other warehouses than
 * Postgres take a primary key on trust.
 */
static bool
has_enforced_primary_key(const AuditedProject *project, const DbtNode *node)
{
	Str materialization;

	if (!node_enforces_contract(node) || !str_is(project->manifest->adapter_type, "postgres"))
		return false;
	materialization = node_materialization(node);
	if (!str_is(materialization, "table") && !str_is(materialization, "incremental"))
		return false;
	foreach_json(column, node_columns(node))
		if (has_constraint(column_constraints(node, column.value), "primary_key"))
			return true;
	return has_constraint(node_field(node, FIELD_CONSTRAINTS), "primary_key");
}

/* The names must agree, and the packages too if both are given. */
static bool
is_instance_of(const ColumnTest *test, const ColumnTest *wanted)
{
	return str_equal(test->name, wanted->name) &&
		   (test->package.len == 0 || wanted->package.len == 0 ||
			str_equal(test->package, wanted->package));
}

/* Does the column have such a test?  A not_null constraint stands in for that test. */
static bool
column_has(const AuditedProject *project, const DbtNode *node, Str column,
		   const ColumnTest *wanted)
{
	foreach_neighbor(index, &project->tests, node->index)
	{
		const ColumnTest *test = project->facts[*index].column_test;

		CHECK_FOR_INTERRUPTS();
		if (test && is_instance_of(test, wanted) && str_equal_nocase(test->column, column))
			return true;
	}
	return str_is(wanted->name, "not_null") &&
		   has_constraint(
			   column_constraints(node, json_member(node_field(node, FIELD_COLUMNS), column)),
			   "not_null");
}

static bool
column_has_all(const AuditedProject *project, const DbtNode *node, Str column,
			   const List *wanted)
{
	ListCell *cell;

	foreach(cell, wanted)
		if (!column_has(project, node, column, lfirst(cell)))
			return false;
	return true;
}

static bool
is_instance_of_any(const ColumnTest *test, const List *wanted)
{
	ListCell *cell;

	foreach(cell, wanted)
		if (is_instance_of(test, lfirst(cell)))
			return true;
	return false;
}

/* Does one column have all the wanted tests?  Those on the whole node count as one column. */
static bool
some_column_has_all(const AuditedProject *project, const DbtNode *node, const List *wanted)
{
	foreach_neighbor(index, &project->tests, node->index)
	{
		const ColumnTest *test = project->facts[*index].column_test;

		if (test && is_instance_of_any(test, wanted) &&
			column_has_all(project, node, test->column, wanted))
			return true;
	}
	return false;
}

void
examine_primary_key_tests(Check *check, const DbtNode *node)
{
	const KeyTests *state = check->state;
	ListCell *cell;

	foreach(cell, state->alternatives)
		if (some_column_has_all(check->project, node, lfirst(cell)))
			return;
	if (!has_enforced_primary_key(check->project, node))
		report_finding(check, node, NIL)->note = state->advice;
}

/* Does the source's config.freshness have a count for warn_after, or for error_after? */
static bool
has_configured_threshold(const DbtNode *source, const char *key)
{
	Json freshness = node_member(source, FIELD_CONFIG, "freshness", JK_OBJECT);

	return json_is_set(json_get(json_get(freshness, key), "count"));
}

void
examine_source_freshness(Check *check, const DbtNode *source)
{
	if (!node_has_freshness_check(source) && !has_configured_threshold(source, "warn_after") &&
		!has_configured_threshold(source, "error_after"))
		report_finding(check, source, NIL);
}
