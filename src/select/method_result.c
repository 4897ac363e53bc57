/*
 * method_result.c
 *		Selecting by the outcome of earlier runs: result: and source_status:.
 */
#include "postgres.h"

#include "select/methods.h"

/* Raises if the argument that the method needs was NULL. */
static void
require_outcomes(const TermSearch *search, const Outcomes *outcomes, const char *file,
				 const char *argument)
{
	if (outcomes == NULL)
		bad_argument(errmsg("selector \"%s:%.*s\" needs %s, but %s is NULL",
							search->term->method->name, STR_ARGS(search->value), file,
							argument));
}

void
prepare_result(TermSearch *search)
{
	static const char *const statuses[] = {
		"success",
		"error",
		"fail",
		"warn",
		"pass",
		"skipped",
		"partial_success",
		"runtime_error",
		"partial success",
		"runtime error",
		"no-op",
		"reused",
		NULL,
	};

	require_outcomes(search, search->scope->run_results, "a run_results.json", "run_results");
	warn_unless_value(search, statuses);
}

/* A space would end a term of a selector, so "_" stands for it. */
static bool
spells_status(Str value, Str status)
{
	if (value.len != status.len)
		return false;
	for (int i = 0; i < value.len; i++)
		if (value.data[i] != status.data[i] && !(value.data[i] == '_' && status.data[i] == ' '))
			return false;
	return true;
}

bool
matches_result(const TermSearch *search, const DbtNode *node)
{
	const Outcome *outcome = outcome_of(search->scope->run_results, node->identity.unique_id);

	return outcome && spells_status(search->value, outcome->status);
}

/* dbt records a failed check as a runtime error, or leaves it out of sources.json. */
static void
check_failed_sources(const Scope *scope)
{
	foreach_dbt_node(source, scope->manifest, NK_SOURCE)
	{
		const Outcome *outcome = outcome_of(scope->pr_sources, source->identity.unique_id);

		if (outcome ? !outcome->has_max_loaded_at : node_has_freshness_check(source))
			ereport(
				WARNING,
				errmsg("freshness check of \"%.*s\" %s", STR_ARGS(source->identity.unique_id),
					   outcome ? "failed" : "failed or did not run"),
				errdetail(
					"pr_sources has no max_loaded_at for it, so it does not count as fresher."));
	}
}

void
prepare_source_status(TermSearch *search)
{
	static const char *const statuses[] = {"fresher", NULL};

	require_outcomes(search, search->scope->prod_sources, "the earlier sources.json",
					 "prod_sources");
	require_outcomes(search, search->scope->pr_sources, "the current sources.json",
					 "pr_sources");
	warn_unless_value(search, statuses);
	check_once(search->scope, check_failed_sources);
}

bool
matches_source_status(const TermSearch *search, const DbtNode *node)
{
	const Outcome *current = outcome_of(search->scope->pr_sources, node->identity.unique_id);
	const Outcome *earlier;

	if (current == NULL || !current->has_max_loaded_at || !str_is(search->value, "fresher"))
		return false;
	earlier = outcome_of(search->scope->prod_sources, node->identity.unique_id);
	return earlier == NULL || !earlier->has_max_loaded_at ||
		   current->max_loaded_at > earlier->max_loaded_at;
}
