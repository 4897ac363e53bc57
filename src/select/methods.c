/*
 * methods.c
 *		The one table of selector methods.
 */
#include "postgres.h"

#include "select/methods.h"

/* The columns are name, kinds, prepare, matches and may_match_nothing. */
static const Method methods[] = {
	{"fqn", NK_ANY & ~NK_SOURCE, prepare_fqn, matches_fqn, false},
	{"path", NK_ANY, prepare_path, matches_path, false},
	{"file", NK_ANY, NULL, matches_file, false},
	{"tag", NK_ANY, NULL, matches_tag, false},
	{"package", NK_ANY, prepare_package, matches_package, false},
	{"config", NK_IN_NODES | NK_SOURCE, prepare_config, matches_config, false},
	{"group", NK_IN_NODES | NK_METRIC, NULL, matches_group, false},
	{"access", NK_MODEL, prepare_access, matches_access, true},
	{"version", NK_MODEL, prepare_version, matches_version, true},
	{"resource_type", NK_ANY, prepare_resource_type, NULL, true},
	{"test_type", NK_TEST, prepare_test_type, NULL, true},
	{"test_name", NK_GENERIC_TEST | NK_UNIT_TEST, NULL, matches_test_name, false},
	{"source", NK_SOURCE, prepare_name, matches_name, false},
	{"exposure", NK_EXPOSURE, prepare_name, matches_name, false},
	{"metric", NK_METRIC, prepare_name, matches_name, false},
	{"semantic_model", NK_SEMANTIC_MODEL, prepare_name, matches_name, false},
	{"saved_query", NK_SAVED_QUERY, prepare_name, matches_name, false},
	{"unit_test", NK_UNIT_TEST, prepare_name, matches_name, false},
	{"function", NK_FUNCTION, prepare_name, matches_name, false},
	{"state", NK_ANY, prepare_state, matches_state, true},
	{"result", NK_ANY, prepare_result, matches_result, true},
	{"source_status", NK_ANY, prepare_source_status, matches_source_status, true},

	/* Matches no node itself: evaluate.c puts the named definitions in its place. */
	{"selector", 0, NULL, NULL, true},
};

const Method *
find_method(Str name)
{
	const char *names[lengthof(methods) + 1] = {NULL};

	for (Size i = 0; i < lengthof(methods); i++)
	{
		if (str_is(name, methods[i].name))
			return &methods[i];
		names[i] = methods[i].name;
	}
	bad_argument(errmsg("unknown selector method \"%.*s\"", STR_ARGS(name)),
				 errhint_choices(names, "", name));
}

/* Reports at this level unless the value is a choice.  Returns its index, or NOT_FOUND. */
static int
check_value(const TermSearch *search, Choices choices, int level)
{
	const char *method = search->term->method->name;
	int index = choice_index(choices, search->value);

	if (index == NOT_FOUND)
		ereport(
			level, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unknown value in selector \"%s:%.*s\"", method, STR_ARGS(search->value)),
			errhint_choices(choices, psprintf("%s:", method), search->value));
	return index;
}

int
require_value(const TermSearch *search, Choices choices)
{
	return check_value(search, choices, ERROR);
}

void
warn_unless_value(const TermSearch *search, Choices choices)
{
	check_value(search, choices, WARNING);
}

void
check_once(Scope *scope, void (*check)(const Scope *scope))
{
	MemoryContext caller;

	if (list_member_ptr(scope->checks_done, (void *) check))
		return;
	check(scope);
	caller = MemoryContextSwitchTo(scope->context);
	scope->checks_done = lappend(scope->checks_done, (void *) check);
	MemoryContextSwitchTo(caller);
}
