/*
 * select.c
 *		dbt_state_select.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "select/node_term.h"
#include "util/call.h"

enum
{
	ARG_PROD,
	ARG_PR,
	ARG_SELECTOR,
	ARG_EXCLUDE,
	ARG_RESOURCE_TYPES,
	ARG_INDIRECT_SELECTION,
	ARG_RUN_RESULTS,
	ARG_PROD_SOURCES,
	ARG_PR_SOURCES,
	ARG_ON_BREAKING_CHANGE
};

static const char *const break_policy_names[] = {"error", "warn", NULL};
static const char *const selected_as_names[] = {[AS_MATCH] = "match",
												[AS_DOWNSTREAM] = "downstream",
												[AS_UPSTREAM] = "upstream",
												[AS_TEST] = "test"};

/* Reads resource_types, which takes what dbt's --resource-type does, or NULL. */
static NodeKinds
wanted_kinds(const StrArray *types)
{
	static const char *const choices[] = {
		"default",		  "all",		 "model",	 "seed",	 "snapshot",
		"test",			  "unit_test",	 "source",	 "exposure", "metric",
		"semantic_model", "saved_query", "function", "analysis", NULL,
	};
	NodeKinds kinds = 0;

	if (types == NULL)
		return NK_LISTED;
	if (types->count == 0)
		bad_argument(errmsg("resource_types is empty"),
					 errhint("Pass NULL for the types that dbt ls lists."));

	for (int i = 0; i < types->count; i++)
	{
		Str type =
			str_from(choices[require_choice("resource_types", choices, types->items[i])]);

		CHECK_FOR_INTERRUPTS();
		if (str_is(type, "default"))
			kinds |= NK_LISTED;
		else if (str_is(type, "all"))
			kinds |= NK_LISTED | NK_ANALYSIS;
		else
			kinds |= resource_type_kinds(type);
	}
	return kinds;
}

/* Reads a run_results.json or a sources.json.  NULL if the argument is. */
static const Outcomes *
optional_outcomes(FunctionCallInfo fcinfo, int position, const char *name, ArtifactKind kind)
{
	return PG_ARGISNULL(position) ? NULL :
									outcomes_read(name, PG_GETARG_JSONB_P(position), kind);
}

/* The reasons of state:impacted are shown only if some term asked for them. */
static Reasons
shown_reasons(const Scope *scope, const DbtNode *node)
{
	DbtVerdict verdict;

	if (scope->manifests == NULL)
		return 0;
	if (scope->shows_impact)
		return change_reasons(scope->manifests, node);
	verdict = state_verdict(scope->manifests, node);
	return verdict.is_new ? REASON_NEW : verdict.modified;
}

static void
emit_node(FunctionCallInfo fcinfo, const Selection *selection, const TermWriter *terms,
		  const DbtNode *node)
{
	Mark mark = selection->set.marks[node->index];
	ResultRow row = {.count = 0};

	row_add_str(&row, node->identity.unique_id);
	row_add_cstring(&row, resource_type_name(node->kind));
	row_add_str(&row, node_str(node, FIELD_NAME));
	row_add_cstrings(&row, reason_names(shown_reasons(selection->scope, node)));
	row_add_cstring(&row, selected_as_names[mark.selected_as]);
	if (mark.selected_as == AS_MATCH)
		row_add_null(&row);
	else
		row_add_str(&row, selection->scope->manifest->nodes[mark.via].identity.unique_id);
	row_add(&row, Int32GetDatum(mark.depth));
	row_add_str(&row, node_term(terms, node));
	row_emit(&row, fcinfo);
}

static void
emit_selection(FunctionCallInfo fcinfo, const Selection *selection)
{
	const TermWriter *terms = term_writer_create(selection);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	ListCell *cell;

	foreach(cell, selection->nodes)
	{
		CHECK_FOR_INTERRUPTS();
		emit_node(fcinfo, selection, terms, lfirst(cell));
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

SQL_FUNCTION(dbt_state_select);

Datum
dbt_state_select(PG_FUNCTION_ARGS)
{
	Scope scope = {0};
	const Manifest *prod = NULL;
	Selection selection;

	InitMaterializedSRF(fcinfo, 0);
	scope.kinds = wanted_kinds(optional_words(fcinfo, ARG_RESOURCE_TYPES, "resource_types"));
	scope.indirect = choice_argument(fcinfo, ARG_INDIRECT_SELECTION, "indirect_selection",
									 indirect_mode_names);
	scope.on_break = choice_argument(fcinfo, ARG_ON_BREAKING_CHANGE, "on_breaking_change",
									 break_policy_names);

	if (!PG_ARGISNULL(ARG_PROD))
		prod = manifest_read("prod", PG_GETARG_JSONB_P(ARG_PROD));
	scope.manifest = manifest_read("pr", optional_jsonb(fcinfo, ARG_PR));
	if (prod)
		scope.manifests = manifest_pair_begin(prod, scope.manifest);
	scope.run_results =
		optional_outcomes(fcinfo, ARG_RUN_RESULTS, "run_results", ARTIFACT_RUN_RESULTS);
	scope.prod_sources =
		optional_outcomes(fcinfo, ARG_PROD_SOURCES, "prod_sources", ARTIFACT_SOURCES);
	scope.pr_sources =
		optional_outcomes(fcinfo, ARG_PR_SOURCES, "pr_sources", ARTIFACT_SOURCES);

	selection = select_nodes(&scope, optional_text(fcinfo, ARG_SELECTOR),
							 optional_text(fcinfo, ARG_EXCLUDE));
	emit_selection(fcinfo, &selection);
	return (Datum) 0;
}
