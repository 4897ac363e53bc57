/*
 * findings.c
 *		What a review can find, and what each kind of finding does to the verdict.
 */
#include "postgres.h"

#include "artifact/artifact.h"
#include "review/findings.h"
#include "util/json_builder.h"

const char *const verdict_names[] = {
	"build_failed",		   "differences_found",	   "not_fully_checked", "differences_accepted",
	"no_data_differences", "no_models_to_compare", "no_changes",		NULL};

StaticAssertDecl(lengthof(verdict_names) == VERDICT_NO_CHANGES + 2,
				 "each verdict needs a name");

/* The best verdict that a review with such a finding can get. */
#define FAILS VERDICT_BUILD_FAILED
#define DIFFERS VERDICT_DIFFERENCES_FOUND
#define UNCHECKED VERDICT_NOT_FULLY_CHECKED
#define HARMLESS VERDICT_NO_CHANGES

/* clang-format off */
const FindingRule finding_rules[FINDING_KIND_COUNT] = {
	[FINDING_NODE_FAILED] = {"node_failed", FAILS, false,
		"dbt reports a failure", "Mend it, and build again."},
	[FINDING_BROKEN] = {"broken", FAILS, false,
		"Postgres would refuse the SQL", "Mend the SQL, or the edit that broke it."},
	[FINDING_DEFERRAL_PROBLEM] = {"deferral_problem", FAILS, false,
		"The build could not read a parent", "Mend it in prod, or select the parent too."},
	[FINDING_STEP_FAILED] = {"step_failed", FAILS, false,
		"A step of the job failed", "Mend the cause, and run the job again."},
	[FINDING_SKIPPED] = {"skipped", UNCHECKED, false,
		"Skipped", "Build again once nothing fails."},

	[FINDING_NEEDS_REFRESH] = {"needs_refresh", DIFFERS, false,
		"It must be built from nothing in production",
		"Declare a refresh: add the line below at the end of the model, or to the seed's `config`."},
	[FINDING_CHANGE_IGNORED] = {"change_ignored", DIFFERS, true,
		"The change will not reach production's table, which may not be refreshed",
		"Alter that table yourself."},
	[FINDING_HISTORY_LOST] = {"history_lost", DIFFERS, true,
		"Production will lose history", NULL},
	[FINDING_VIEW_DROPPED] = {"view_dropped", DIFFERS, true,
		"The deploy will drop views outside dbt",
		"Create them again afterwards."},
	[FINDING_ROWS_REPEATED] = {"rows_repeated", DIFFERS, true,
		"A second run repeats rows",
		"Unless it is meant to append, give the model a `unique_key` or a filter."},
	[FINDING_MISSING_REF] = {"missing_ref", DIFFERS, true,
		"It names a model without `ref()`, so dbt may build it first, and then drop it or leave it stale",
		"Use `ref()`."},
	[FINDING_DATA_DIFFERS] = {"data_differs", DIFFERS, true,
		"The data differs", NULL},
	[FINDING_ROWS_LEFT_OUT] = {"rows_left_out", DIFFERS, true,
		"One side has rows beyond the other's event times",
		"If CI builds less history on purpose, pass `since` or set `meta.dbt_state.window` to "
		"`overlap`."},
	[FINDING_MODEL_ADDED] = {"model_added", DIFFERS, true,
		"Added", NULL},
	[FINDING_MODEL_REMOVED] = {"model_removed", DIFFERS, true,
		"Removed", NULL},
	[FINDING_MODEL_NOW_EPHEMERAL] = {"model_now_ephemeral", DIFFERS, true,
		"No longer built, because it turns ephemeral", NULL},
	[FINDING_DEFAULT_SELECTOR] = {"default_selector", DIFFERS, true,
		"No longer built, because the default selector leaves it out", NULL},
	[FINDING_MODEL_MOVED] = {"model_moved", DIFFERS, true,
		"Built under another name, which leaves prod's relation stale", NULL},
	[FINDING_CONTRACT_BROKEN] = {"contract_broken", DIFFERS, true,
		"A contract breaks", NULL},
	[FINDING_AUDIT_ERROR] = {"audit_error", DIFFERS, false,
		"The audit finds a new error", "Mend it, or add an exception to the audit's config."},

	[FINDING_SAME_INVOCATION] = {"same_invocation", UNCHECKED, false,
		"Both manifests come from one invocation of dbt",
		"Pass the manifest that prod was deployed with as `prod`."},
	[FINDING_NO_EVIDENCE] = {"no_evidence", UNCHECKED, false,
		"Nothing shows that this code was built",
		"Run `dbt build`, and pass its `run_results.json` as `run_results` and its "
		"`manifest.json` as `pr`."},
	[FINDING_STALE_ROWS] = {"stale_rows", UNCHECKED, false,
		"CI may still hold the rows of an earlier push",
		"Build it with `--full-refresh`, or drop it in CI and build again. `pg_dbt_state ci` "
		"does that by itself."},
	[FINDING_NOT_SELECTED] = {"not_selected", UNCHECKED, false,
		"Changed, but not selected", "Build it, and pass a `selector` that includes it."},
	[FINDING_NOT_COMPARED] = {"not_compared", UNCHECKED, false,
		"The relations could not be compared", "Mend the cause, and review again."},
	[FINDING_NOT_PREVIEWED] = {"not_previewed", UNCHECKED, false,
		"It cannot be previewed", "Build it and review the build, as `pg_dbt_state ci` does."},
	[FINDING_ROWS_HIDDEN] = {"rows_hidden", UNCHECKED, false,
		"Row security hides rows", "Review as the owner, or as a role with `BYPASSRLS`."},
	[FINDING_NOT_REHEARSED] = {"not_rehearsed", UNCHECKED, true,
		"Its definition changes, and the deploy could not be rehearsed",
		"To be safe, declare a refresh in `meta.dbt_state.refresh`."},
	[FINDING_OTHER_SETTINGS] = {"other_settings", UNCHECKED, true,
		"CI built it under other settings than prod's, and no rerun has settled it",
		"Give CI's role and profile the settings of prod's."},
	[FINDING_UNFINISHED_DEPLOY] = {"unfinished_deploy", UNCHECKED, true,
		"Prod may keep what a failed deploy wrote to it, whatever is merged",
		"To settle that for all pull requests, deploy it with `--full-refresh`, or keep its rows "
		"with the `--accept` of `pg_dbt_state deploy`."},
	[FINDING_NO_OVERLAP] = {"no_overlap", UNCHECKED, true,
		"The window holds no rows to compare",
		"Pass other values for `since` and `until`, or set `meta.dbt_state.window` to `all`."},
	[FINDING_MISSING_IN_PROD] = {"missing_in_prod", UNCHECKED, true,
		"Prod has nothing to compare with", "Build it in prod."},
	[FINDING_DOWNSTREAM_NOT_COMPARED] = {"downstream_not_compared", UNCHECKED, true,
		"It may differ because of a change elsewhere, but was not selected",
		"Build it and pass a `selector` that includes it."},
	[FINDING_UNDECLARED_READ] = {"undeclared_read", UNCHECKED, true,
		"It reads a changed model through a view or function outside dbt, so CI cannot show the effect",
		"Read the model with `ref()`."},
	[FINDING_INCREMENTAL_BRANCH] = {"incremental_branch", UNCHECKED, true,
		"The change shows only in later, incremental runs", NULL},
	[FINDING_TARGET_BRANCH] = {"target_branch", UNCHECKED, true,
		"CI cannot show what production will run", NULL},
	[FINDING_NAMING_MACRO] = {"naming_macro", UNCHECKED, true,
		"A macro that names the relation changed, and CI cannot show where prod will put it", NULL},
	[FINDING_CHECK_LOOSENED] = {"check_loosened", UNCHECKED, true,
		"The pull request can change the model, and makes its comparison less strict", NULL},
	[FINDING_PROJECT_HOOK] = {"project_hook", UNCHECKED, true,
		"An `on-run-start` or `on-run-end` hook changed", NULL},
	[FINDING_VARS] = {"vars", UNCHECKED, true,
		"A `var` may have changed",
		"Use `pg_dbt_state` on both sides, which records the vars."},
	[FINDING_FLAGS] = {"flags", UNCHECKED, true,
		"The project's `flags` or `dispatch` changed, or the name of a source that depends on the "
		"target", NULL},
	[FINDING_LARGE_SEED] = {"large_seed", UNCHECKED, true,
		"A seed over 1 MiB may have changed, because dbt takes no checksum of it",
		"Use `pg_dbt_state` on both sides, which records a digest. Or build the seed, or name it "
		"in `exclude`."},
	[FINDING_UNKNOWN_NODE] = {"unknown_node", UNCHECKED, true,
		"A node may have changed whose resource type dbt_state does not know", NULL},

	[FINDING_REFRESHED] = {"refreshed", HARMLESS, false,
		"The deploy will build it from nothing, once", NULL},
	[FINDING_OLD_ROWS_KEPT] = {"old_rows_kept", HARMLESS, false,
		"Production will keep the rows that the old code made", NULL},
	[FINDING_ONLY_PREVIEWED] = {"only_previewed", HARMLESS, false,
		"This is a preview: nothing was built, so dbt's tests, constraints and hooks have not run, "
		"and the deploy was not rehearsed", NULL},
	[FINDING_OLD_BASELINE] = {"old_baseline", HARMLESS, false,
		"The baseline lacks production's target and settings, so deploy once with `pg_dbt_state deploy`",
		NULL},
	[FINDING_UNEXPECTED_COLUMNS] = {"unexpected_columns", HARMLESS, false,
		"Worth a look: columns differ that the edit should not have touched", NULL},
	[FINDING_DATA_MOVED] = {"data_moved", HARMLESS, false,
		"The data moved, and the pull request is not the cause", NULL},
	[FINDING_NOT_RUN] = {"not_run", HARMLESS, false,
		"Not run, and not needed for the verdict", NULL},
	[FINDING_AUDIT_WARNING] = {"audit_warning", HARMLESS, false,
		"The audit finds a new warning", NULL},
};
/* clang-format on */

FindingKind
finding_kind_named(Str name)
{
	const char *names[FINDING_KIND_COUNT + 1] = {NULL};

	for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
		names[kind] = finding_rules[kind].name;
	return (FindingKind) require_choice("the kind of a finding", names, name);
}

Finding *
make_finding(FindingKind kind, Str unique_id, const char *cause)
{
	Finding *finding = palloc(sizeof(Finding));

	CHECK_FOR_INTERRUPTS();
	*finding = (Finding){.kind = kind, .cause = pstrdup(cause ? cause : "")};
	if (unique_id.len > 0)
		finding->name = finding->unique_id = str_to_cstring(unique_id);
	return finding;
}

static ReviewVerdict
verdict_of_finding(const Finding *finding)
{
	const FindingRule *rule = &finding_rules[finding->kind];

	/* A kind that the table lacks would have no name. */
	Assert(rule->name != NULL);
	if (finding->is_accepted && rule->can_be_accepted)
		return VERDICT_DIFFERENCES_ACCEPTED;
	return rule->verdict;
}

bool
finding_blocks(const Finding *finding)
{
	return !verdict_passes(verdict_of_finding(finding));
}

const char *
term_that_accepts(const Finding *finding)
{
	return finding->unique_id ? finding->unique_id : finding_rules[finding->kind].name;
}

ReviewVerdict
verdict_of_findings(const List *findings, ReviewVerdict if_clean)
{
	ReviewVerdict verdict = if_clean;
	ListCell *cell;

	foreach(cell, findings)
	{
		CHECK_FOR_INTERRUPTS();
		verdict = Min(verdict, verdict_of_finding(lfirst(cell)));
	}
	return verdict;
}

ReviewVerdict
verdict_of_document(Json document)
{
	int verdict = choice_index(verdict_names, json_str(json_get(document, "verdict")));

	if (verdict == NOT_FOUND || json_get(document, "findings").kind != JK_ARRAY)
		bad_argument(errmsg("review must be a result of dbt_state_review"),
					 errdetail("It lacks a known \"verdict\", or the array \"findings\"."));
	return (ReviewVerdict) verdict;
}

static int
compare_findings(const ListCell *a, const ListCell *b)
{
	const Finding *first = lfirst(a);
	const Finding *second = lfirst(b);
	int order = (int) first->kind - (int) second->kind;

	CHECK_FOR_INTERRUPTS();
	if (order == 0)
		order = strcmp(first->unique_id ? first->unique_id : "",
					   second->unique_id ? second->unique_id : "");
	return order != 0 ? order : strcmp(first->cause, second->cause);
}

/* For a program that prints one text: what was found, and how to clear it. */
static char *
detail_of(const Finding *finding)
{
	const FindingRule *rule = &finding_rules[finding->kind];
	StringInfoData detail;

	initStringInfo(&detail);
	appendStringInfoString(&detail, rule->title);
	if (finding->cause[0] != '\0')
		appendStringInfo(&detail, ": %s", finding->cause);
	if (detail.data[detail.len - 1] != '.')
		appendStringInfoChar(&detail, '.');
	if (finding_blocks(finding) && rule->remedy)
		appendStringInfo(&detail, " %s", rule->remedy);
	if (finding_blocks(finding) && rule->can_be_accepted)
		appendStringInfo(&detail, " If it is intended, add \"%s\" to `accept`.",
						 term_that_accepts(finding));
	if (finding->line)
		appendStringInfo(&detail, "\n%s", finding->line);
	return detail.data;
}

Json
findings_to_json(List *findings)
{
	JsonBuilder array = {0};
	ListCell *cell;

	list_sort(findings, compare_findings);
	json_begin_array(&array);
	foreach(cell, findings)
	{
		const Finding *finding = lfirst(cell);
		JsonBuilder object = {0};

		json_begin_object(&object);
		json_add_text(&object, "kind", finding_rules[finding->kind].name);
		json_add_text(&object, "unique_id", finding->unique_id);
		json_add_text(&object, "name", finding->name);
		json_add_text(&object, "cause", finding->cause);
		json_add_text(&object, "detail", detail_of(finding));
		if (finding->line)
			json_add_text(&object, "line", finding->line);
		json_add_member(&object, "blocks", json_of_bool(finding_blocks(finding)));
		json_add_member(&object, "accepted", json_of_bool(finding->is_accepted));
		json_add_element(&array, json_end(&object));
	}
	return json_end(&array);
}

/* NULL if the finding lacks it. */
static const char *
optional_member(const Identity *identity, Json finding, const char *field)
{
	Json value = checked_member(identity, finding, field, JK_STRING);

	return json_is_set(value) ? str_to_cstring(json_str(value)) : NULL;
}

List *
findings_from_json(Json array)
{
	const Identity identity = {"review", {"", 0}};
	List *findings = NIL;

	foreach_json(item, require_each(&identity, "findings", array, JK_OBJECT))
	{
		Finding *finding = palloc(sizeof(Finding));
		const char *cause = optional_member(&identity, item.value, "findings[].cause");

		finding->kind = finding_kind_named(
			json_str(required_member(&identity, item.value, "findings[].kind", JK_STRING)));
		finding->unique_id = optional_member(&identity, item.value, "findings[].unique_id");
		finding->name = optional_member(&identity, item.value, "findings[].name");
		finding->cause = cause ? cause : "";
		finding->line = optional_member(&identity, item.value, "findings[].line");
		finding->is_accepted =
			checked_member(&identity, item.value, "findings[].accepted", JK_BOOLEAN).kind ==
			JK_TRUE;
		if (finding->name == NULL)
			finding->name = finding->unique_id;
		findings = lappend(findings, finding);
	}
	return findings;
}
