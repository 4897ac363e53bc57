/*
 * method_state.c
 *		Selecting by what changed since prod.
 */
#include "postgres.h"

#include "impact/impact.h"
#include "select/methods.h"
#include "state/contract.h"

typedef enum StateChoice
{
	STATE_NEW,
	STATE_OLD,
	STATE_MODIFIED,
	STATE_UNMODIFIED,
	STATE_IMPACTED,
	STATE_AFFECTED,

	/* From here on come the sub-selectors of state:modified. */
	STATE_BODY,
	STATE_CONFIGS,
	STATE_RELATION,
	STATE_PERSISTED_DESCRIPTIONS,
	STATE_MACROS,
	STATE_CONTRACT
} StateChoice;

static const char *const state_names[] = {
	"new",
	"old",
	"modified",
	"unmodified",
	"impacted",
	"affected",
	"modified.body",
	"modified.configs",
	"modified.relation",
	"modified.persisted_descriptions",
	"modified.macros",
	"modified.contract",
	NULL,
};

static const Reason subselector_reasons[] = {
	[STATE_BODY] = REASON_BODY,
	[STATE_CONFIGS] = REASON_CONFIGS,
	[STATE_RELATION] = REASON_RELATION,
	[STATE_PERSISTED_DESCRIPTIONS] = REASON_PERSISTED_DESCRIPTIONS,
	[STATE_MACROS] = REASON_MACROS,
	[STATE_CONTRACT] = REASON_CONTRACT,
};

bool
is_state_subselector(const Term *term)
{
	return term->method && term->method->prepare == prepare_state &&
		   choice_index(state_names, term->value) >= STATE_BODY;
}

static void
check_invocations(const Scope *scope)
{
	warn_of_same_invocation(scope->manifests);
}

static void
check_large_seeds(const Scope *scope)
{
	warn_of_large_seeds(scope->manifests);
}

/* One line for each break. */
static void
describe_breaks(StringInfo text, const BrokenContract *contract)
{
	ListCell *cell;

	foreach(cell, contract->breaks)
	{
		CHECK_FOR_INTERRUPTS();
		appendStringInfo(text, "%s%.*s: %s", text->len > 0 ? "\n" : "", STR_ARGS(contract->id),
						 ((ContractBreak *) lfirst(cell))->detail);
	}
}

/* Warns of each broken contract, and raises one error for all that the scope makes errors. */
static void
check_contracts(const Scope *scope)
{
	const BrokenContract *first_error = NULL;
	int error_count = 0;
	StringInfoData errors;
	ListCell *cell;

	initStringInfo(&errors);
	foreach(cell, broken_contracts(scope->manifests))
	{
		const BrokenContract *contract = lfirst(cell);
		StringInfoData breaks;

		if (contract->is_error && scope->on_break == ON_BREAK_ERROR)
		{
			if (first_error == NULL)
				first_error = contract;
			error_count++;
			describe_breaks(&errors, contract);
			continue;
		}
		initStringInfo(&breaks);
		describe_breaks(&breaks, contract);
		ereport(WARNING,
				errmsg("breaking change to the contract of \"%.*s\"", STR_ARGS(contract->id)),
				errdetail_internal("%s", breaks.data));
	}

	if (first_error)
		ereport(
			ERROR, errcode(ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION),
			error_count == 1 ?
				errmsg("breaking change to the contract of \"%.*s\"",
					   STR_ARGS(first_error->id)) :
				errmsg("breaking changes to the contracts of \"%.*s\" and %d more",
					   STR_ARGS(first_error->id), error_count - 1),
			errdetail_internal("%s", errors.data),
			errhint(
				"Make the change in a new version of the model, or pass on_breaking_change => 'warn'."));
}

/* Runs the impact analysis, unless the scope has its result. */
static void
analyze_once(Scope *scope)
{
	MemoryContext caller = MemoryContextSwitchTo(scope->context);

	if (scope->impact == NULL)
		scope->impact = impact_find(scope->manifests, scope->schema_map, NULL);
	MemoryContextSwitchTo(caller);
}

void
prepare_state(TermSearch *search)
{
	StateChoice choice = require_value(search, state_names);
	bool compares_all = choice == STATE_MODIFIED || choice == STATE_UNMODIFIED;
	bool looks_past_dbt = choice == STATE_IMPACTED || choice == STATE_AFFECTED;

	if (search->scope->manifests == NULL)
		bad_argument(
			errmsg("selector \"state:%.*s\" needs a manifest to compare with, but prod is NULL",
				   STR_ARGS(search->value)));

	search->choice = (int) choice;
	check_once(search->scope, check_invocations);
	search->scope->shows_impact |= looks_past_dbt;
	if (compares_all || looks_past_dbt || choice == STATE_CONTRACT)
		check_once(search->scope, check_contracts);
	if (compares_all || choice == STATE_BODY)
		check_once(search->scope, check_large_seeds);
	if (choice == STATE_AFFECTED)
		analyze_once(search->scope);
}

bool
matches_state(const TermSearch *search, const DbtNode *node)
{
	DbtVerdict verdict = state_verdict(search->scope->manifests, node);

	switch (search->choice)
	{
		case STATE_NEW:
			return verdict.is_new;
		case STATE_OLD:
			return !verdict.is_new;
		case STATE_MODIFIED:
			return verdict.modified != 0;
		case STATE_UNMODIFIED:
			return verdict.modified == 0;
		case STATE_IMPACTED:
			return change_reasons(search->scope->manifests, node) != 0;
		case STATE_AFFECTED:
			return is_affected(search->scope->impact, node);
		default:
			return (verdict.subselectors & subselector_reasons[search->choice]) != 0;
	}
}
