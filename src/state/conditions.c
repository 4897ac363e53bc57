/*
 * conditions.c
 *		What else than its code decides which SQL a template gives.
 *
 * Only the macros of the project and its packages are read.  Those of dbt that depend on a
 * condition are named here.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "state/conditions.h"
#include "util/spelling.h"

struct Conditions
{
	StrMap *shared_variables;
	const MacroSearch *searches[CONDITION_COUNT]; /* by the position of the condition's bit */
};

/* Unlike is_global_named, this allows a qualifier, as in adapter.get_relation. */
static bool
is_named(const Mention *mention, Choices names)
{
	return mention->kind == MENTION_NAME && choice_index(names, mention->name) != NOT_FOUND;
}

static bool
is_global(const Mention *mention, const char *name)
{
	return mention->kind == MENTION_NAME && mention->qualifier.len == 0 &&
		   str_is(mention->name, name);
}

static bool
asks_for_clock(const Mention *mention, const void *unused pg_attribute_unused())
{
	static const char *const names[] = {"run_started_at", "invocation_id", "thread_id", NULL};

	return is_global_named(mention, names) ||
		   (str_is(mention->name, "modules") && str_is(mention->member, "datetime"));
}

/* The members of "target" that a compile as production is given. */
static bool
is_given_member(Str member)
{
	static const char *const members[] = {"name", "target_name", "schema", NULL};

	return choice_index(members, member) != NOT_FOUND;
}

static bool
asks_for_environment(const Mention *mention, const void *argument)
{
	static const char *const names[] = {"invocation_args_dict", "selected_resources",
										"dbt_metadata_envs", NULL};
	StrMap *shared = ((const Conditions *) argument)->shared_variables;
	Str member = mention->member;

	if (is_global(mention, "env_var"))
		return strmap_get(shared, member) == NOT_FOUND;

	/* Every target of a project has the same type of adapter. */
	if (is_global(mention, "target"))
		return !is_given_member(member) && !str_is(member, "type") &&
			   strmap_get(shared, str_from(psprintf("target.%.*s", STR_ARGS(member)))) ==
				   NOT_FOUND;
	if (is_global(mention, "flags"))
		return !str_is(member, "FULL_REFRESH") && !str_is(member, "WHICH");

	/* Code that only prints the clock is like now(), but a branch on it may come any day. */
	return is_global_named(mention, names) ||
		   (mention->may_decide && asks_for_clock(mention, NULL));
}

/* The schema of a relation tells the target too, as in "if this.schema == 'prod'". */
static bool
decides_by_location(const Mention *mention)
{
	static const char *const parts[] = {"schema", "database", "relation_name", NULL};

	/* In ref('a').schema, the token before the dot is the parenthesis. */
	static const char *const owners[] = {"", "this", "model", ")", NULL};

	return mention->may_decide && is_named(mention, parts) &&
		   choice_index(owners, mention->qualifier) != NOT_FOUND;
}

static bool
asks_for_target(const Mention *mention, const void *unused pg_attribute_unused())
{
	return decides_by_location(mention) ||
		   (is_global(mention, "target") && is_given_member(mention->member));
}

/* Looking up "this" is how a model asks by hand whether it has been built before. */
static bool
asks_for_earlier_run(const Mention *mention, const void *unused pg_attribute_unused())
{
	static const char *const tests[] = {"is_incremental", "should_full_refresh", "FULL_REFRESH",
										NULL};
	static const char *const lookups[] = {"get_relation", "load_relation",
										  "load_cached_relation", "get_columns_in_relation",
										  NULL};

	return is_named(mention, tests) || (mention->takes_this && is_named(mention, lookups));
}

static bool
asks_for_command(const Mention *mention, const void *unused pg_attribute_unused())
{
	return (is_global(mention, "flags") && str_is(mention->member, "WHICH")) ||
		   (is_global(mention, "model") && str_is(mention->member, "batch"));
}

/* Every method of the adapter counts, but for the few that are known to send no query. */
static bool
asks_the_warehouse(const Mention *mention, const void *unused pg_attribute_unused())
{
	static const char *const queries[] = {"run_query",
										  "statement",
										  "load_relation",
										  "load_cached_relation",
										  "get_columns_in_query",
										  "get_column_schema_from_query",
										  "get_columns_in_relation",
										  "date_spine",
										  NULL};
	static const char *const local_methods[] = {"dispatch", "quote", "type", NULL};

	return is_named(mention, queries) ||
		   (str_is(mention->qualifier, "adapter") && !is_named(mention, local_methods));
}

/* A dispatch counts, as does a call of one of dbt's macros, which mostly dispatch. */
static bool
asks_for_project(const Mention *mention, const void *unused pg_attribute_unused())
{
	static const char *const names[] = {"graph", "model", NULL};

	return is_global_named(mention, names) || mention->kind == MENTION_DISPATCH ||
		   str_is(mention->qualifier, "dbt") || str_is(mention->qualifier, "config");
}

/* Reading only a node's name or place is not reading its properties. */
static bool
asks_for_properties(const Mention *mention, const void *unused pg_attribute_unused())
{
	static const char *const names[] = {"graph", "model", NULL};
	static const char *const identity[] = {"name",	   "alias",			"unique_id", "schema",
										   "database", "relation_name", "batch",	 NULL};

	return (is_global_named(mention, names) &&
			choice_index(identity, mention->member) == NOT_FOUND) ||
		   str_is(mention->qualifier, "config");
}

static bool
asks_for_own_relation(const Mention *mention, const void *unused pg_attribute_unused())
{
	return is_global(mention, "this");
}

/* In the order of their bits. */
static const struct
{
	const char *name;
	MentionTest test;
} all_conditions[CONDITION_COUNT] = {
	{"environment", asks_for_environment},
	{"target", asks_for_target},
	{"earlier_run", asks_for_earlier_run},
	{"command", asks_for_command},
	{"clock", asks_for_clock},
	{"warehouse", asks_the_warehouse},
	{"project", asks_for_project},
	{"properties", asks_for_properties},
	{"own_relation", asks_for_own_relation},
};

const char *
condition_name(Condition condition)
{
	return all_conditions[pg_rightmost_one_pos32(condition)].name;
}

Conditions *
conditions_find(const MacroGraph *graph, StrMap *shared_variables)
{
	Conditions *conditions = palloc(sizeof(Conditions));

	conditions->shared_variables = shared_variables;
	for (int bit = 0; bit < CONDITION_COUNT; bit++)
		conditions->searches[bit] =
			search_for_mentions(graph, all_conditions[bit].test, conditions, WITHOUT_BUILTINS);
	return conditions;
}

static const MacroSearch *
search_for(const Conditions *conditions, Condition condition)
{
	return conditions->searches[pg_rightmost_one_pos32(condition)];
}

/* The first Mention that may choose a branch by it, as a macro or a var may give it. */
static const Mention *
deciding_mention(const Conditions *conditions, Condition condition, const List *mentions)
{
	ListCell *cell;

	foreach(cell, mentions)
	{
		const Mention *mention = lfirst(cell);

		if (mention->may_decide && mention_hits(search_for(conditions, condition), mention))
			return mention;
	}
	return NULL;
}

const Mention *
own_branch_on(const Conditions *conditions, Condition condition, const List *mentions)
{
	ListCell *cell;

	foreach(cell, mentions)
		if (all_conditions[pg_rightmost_one_pos32(condition)].test(lfirst(cell), conditions))
			return lfirst(cell);
	return deciding_mention(conditions, condition, mentions);
}

List *
macros_asking_for(const Conditions *conditions, Condition condition, const List *mentions)
{
	return macros_found(search_for(conditions, condition), mentions);
}

bool
can_ask_for(const Conditions *conditions, ConditionSet wanted, const List *mentions)
{
	for (int bit = 0; bit < CONDITION_COUNT; bit++)
		if ((wanted & (1 << bit)) && search_hits(conditions->searches[bit], mentions))
			return true;
	return (wanted & CONDITION_ENVIRONMENT) &&
		   deciding_mention(conditions, CONDITION_CLOCK, mentions);
}

char *
describe_dependence(const Conditions *conditions, ConditionSet wanted, const List *mentions)
{
	const Mention *branch = wanted & CONDITION_ENVIRONMENT ?
								deciding_mention(conditions, CONDITION_CLOCK, mentions) :
								NULL;

	for (int bit = 0; bit < CONDITION_COUNT; bit++)
		if ((wanted & (1 << bit)) && search_hits(conditions->searches[bit], mentions))
			return describe_mention(
				linitial(mentions_found(conditions->searches[bit], mentions)));
	return branch ? describe_mention(branch) : NULL;
}
