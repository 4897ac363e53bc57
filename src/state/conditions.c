/*
 * conditions.c
 *		What else than its code decides which SQL a template gives.
 *
 * Only the macros of the project and its packages are read.  Those of dbt that depend on a
 * condition are named here.
 */
#include "postgres.h"

#include "state/conditions.h"
#include "util/spelling.h"

/* Unlike is_global_named, this allows a qualifier, as in adapter.get_relation. */
static bool
is_named(const Mention *mention, Choices names)
{
	return mention->kind == MENTION_NAME && choice_index(names, mention->name) != NOT_FOUND;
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

/* The schema of a relation tells the target too, as in "if this.schema == 'prod'". */
static bool
decides_by_location(const Mention *mention)
{
	static const char *const parts[] = {"schema", "database", "relation_name", NULL};

	/* The parenthesis is that of ref() or source(). */
	static const char *const owners[] = {"", "this", "model", ")", NULL};

	return mention->may_decide && is_named(mention, parts) &&
		   choice_index(owners, mention->qualifier) != NOT_FOUND;
}

static bool
asks_for_target(const Mention *mention, const void *unused pg_attribute_unused())
{
	static const char *const names[] = {"target", "env_var", "flags", "invocation_args_dict",
										NULL};

	if (decides_by_location(mention))
		return true;

	/* Every target of a project has the same type of adapter. */
	return is_global_named(mention, names) && !str_is(mention->member, "type") &&
		   !str_is(mention->member, "FULL_REFRESH");
}

static bool
asks_for_moment(const Mention *mention, const void *unused pg_attribute_unused())
{
	static const char *const names[] = {"run_started_at",	  "invocation_id",	   "thread_id",
										"selected_resources", "dbt_metadata_envs", NULL};

	return is_global_named(mention, names) ||
		   (str_is(mention->name, "modules") && str_is(mention->member, "datetime"));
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

static const MentionTest tests_of_conditions[CONDITION_COUNT] = {
	[CONDITION_EARLIER_RUN] = asks_for_earlier_run,
	[CONDITION_TARGET] = asks_for_target,
	[CONDITION_MOMENT] = asks_for_moment,
	[CONDITION_WAREHOUSE] = asks_the_warehouse,
	[CONDITION_PROJECT] = asks_for_project,
	[CONDITION_PROPERTIES] = asks_for_properties,
};

bool
is_condition(const Mention *mention, Condition condition)
{
	return tests_of_conditions[condition](mention, NULL);
}

Conditions *
conditions_find(const MacroGraph *graph)
{
	Conditions *conditions = palloc(sizeof(Conditions));

	for (int condition = 0; condition < CONDITION_COUNT; condition++)
		conditions->searches[condition] =
			search_for_mentions(graph, tests_of_conditions[condition], NULL, WITHOUT_BUILTINS);
	return conditions;
}
