/*
 * assess_rehearsal.c
 *		The findings on what the deploy will do to the relations that production has.
 *
 * There are no rules here for dbt's materializations.  The rehearsal shows what they do.
 */
#include "postgres.h"

#include "artifact/digests.h"
#include "artifact/renderings.h"
#include "review/error_text.h"
#include "review/assessment.h"
#include "review/options.h"
#include "review/rehearsal.h"
#include "state/layout.h"
#include "util/words.h"

/* The assessing of one rehearsed node. */
typedef struct RehearsedDeploy
{
	Assessment *assessment;
	const Review *review;
	const Rehearsal *rehearsal;
	const Rehearsed *seen;
	const DbtNode *node;
	const DbtNode *previous; /* the node of prod that built its relation, or NULL */
} RehearsedDeploy;

static Finding *
note(const RehearsedDeploy *deploy, FindingKind kind, const char *cause)
{
	return add_finding(deploy->assessment, kind, deploy->node->identity.unique_id, cause);
}

static JsonKind
full_refresh_config(const DbtNode *node)
{
	return json_get(node_field(node, FIELD_CONFIG), "full_refresh").kind;
}

static bool
may_be_refreshed(const DbtNode *node)
{
	return node->kind != NK_SNAPSHOT && full_refresh_config(node) != JK_FALSE;
}

/* Does production's relation hold rows that no build from nothing need bring back? */
static bool
has_history(const RehearsedDeploy *deploy)
{
	const DbtNode *previous = deploy->previous;

	return previous && json_is_set(deploy->seen->columns_in_prod) &&
		   node_keeps_rows(previous) &&
		   (previous->kind == NK_SNAPSHOT || full_refresh_config(previous) != JK_TRUE);
}

/* Where no refresh is allowed, or one has not helped, the finding is of the kind "otherwise".
 */
static void
ask_for_refresh(const RehearsedDeploy *deploy, const char *cause, FindingKind otherwise)
{
	if (!may_be_refreshed(deploy->node) ||
		is_refresh_owed(deploy->review->manifests->pr, deploy->node))
		note(deploy, otherwise, cause);
	else
		note(deploy, FINDING_NEEDS_REFRESH, cause)->line =
			line_that_declares_refresh(deploy->review->manifests->pr, deploy->node);
}

/* dbt's reason, or NULL unless that node or test failed in that run. */
static const char *
failure_in(const RehearsedDeploy *deploy, RehearsalRun run, Str id)
{
	const Outcome *outcome = rehearsed_outcome(deploy->rehearsal, run, id);

	if (outcome == NULL || !is_failure(outcome))
		return NULL;
	return describe_failed_outcome(outcome, may_quote_errors(deploy->review, deploy->node));
}

static bool
succeeded_in(const RehearsedDeploy *deploy, RehearsalRun run)
{
	const Outcome *outcome =
		rehearsed_outcome(deploy->rehearsal, run, deploy->node->identity.unique_id);

	return outcome && str_is(outcome->status, "success");
}

/* Returns true if a run failed on the node. */
static bool
assess_failures(const RehearsedDeploy *deploy)
{
	Str id = deploy->node->identity.unique_id;
	const char *first = failure_in(deploy, RUN_AS_DEPLOY, id);
	const char *second = failure_in(deploy, RUN_ONCE_MORE, id);

	if (first && succeeded_in(deploy, RUN_ONCE_MORE))
		ask_for_refresh(deploy, psprintf("the deploy fails: %s", first), FINDING_NODE_FAILED);
	else if (first)
		note(deploy, FINDING_NODE_FAILED, psprintf("over production's relation: %s", first));
	else if (second)
		note(deploy, FINDING_NODE_FAILED, psprintf("on a second run: %s", second));
	return first || second;
}

/* Does the baseline's code give the column this type too?  Then the edit is not to blame. */
static bool
was_due_before(const RehearsedDeploy *deploy, const char *name)
{
	const Impact *impact = deploy->review->impact;
	const NodeLineage *before;
	const NodeLineage *after = node_lineage(impact_pr(impact), deploy->node);
	const ColumnLineage *old;
	const ColumnLineage *new = column_lineage(after, name);

	if (deploy->previous == NULL)
		return false;
	before = node_lineage(impact_prod(impact), deploy->previous);
	old = column_lineage(before, name);
	return !before->unknown_reason && !after->unknown_reason && old && new &&
		   old->type == new->type && old->typmod == new->typmod;
}

static bool
is_redefined_view(const RehearsedDeploy *deploy)
{
	return str_is(node_materialization(deploy->node), "materialized_view") &&
		   deploy->previous &&
		   code_edit_in(deploy->review->impact, deploy->node).may_change_sql &&
		   !differ_only_in_layout(compiled_sql(deploy->previous), compiled_sql(deploy->node));
}

/* Holds what the run left against a build from nothing. */
static void
assess_arrival(const RehearsedDeploy *deploy)
{
	List *missing = NIL;
	List *causes = NIL;

	foreach_json(column, deploy->seen->fresh_columns)
	{
		Json deployed = json_member(deploy->seen->deployed_columns, column.key);
		const char *name = str_to_cstring(column.key);

		if (json_equal(deployed, column.value) || was_due_before(deploy, name))
			continue;
		if (json_is_set(deployed))
			causes = lappend(causes, psprintf("\"%s\" will be \"%.*s\", and not \"%.*s\"", name,
											  STR_ARGS(json_str(deployed)),
											  STR_ARGS(json_str(column.value))));
		else
			missing = lappend(missing, unconstify(char *, name));
	}
	if (missing != NIL)
		causes = lappend(causes, psprintf("%s will not be added", quoted_words(missing)));
	if (is_redefined_view(deploy))
		causes = lappend(causes, "it will keep its old SQL");
	if (causes != NIL)
		ask_for_refresh(deploy, join_words(causes, ", and "), FINDING_CHANGE_IGNORED);
}

/* The stand-in had only some of production's rows, so these questions went to all of them. */
static void
assess_old_rows(const RehearsedDeploy *deploy)
{
	ListCell *cell;

	if (deploy->seen->uncastable_columns != NIL)
		ask_for_refresh(deploy,
						psprintf("the deploy fails: old values of %s do not fit the new type",
								 quoted_words(deploy->seen->uncastable_columns)),
						FINDING_NODE_FAILED);
	foreach(cell, deploy->seen->tests)
	{
		Str test = str_from(lfirst(cell));
		const char *failure = failure_in(deploy, RUN_OF_TESTS, test);

		CHECK_FOR_INTERRUPTS();
		if (failure)
			ask_for_refresh(deploy,
							psprintf("the test \"%s\" fails on production's old rows: %s",
									 display_name(deploy->review, test), failure),
							FINDING_NODE_FAILED);
	}
}

static bool
is_string_type(Json type)
{
	return str_is(json_str(type), "text") ||
		   str_starts_with(json_str(type), str_from("character varying"));
}

/* Between two types of string a value stays as it is, or else the cast fails. */
static void
assess_old_columns(const RehearsedDeploy *deploy)
{
	List *lost = NIL;

	foreach_json(column, deploy->seen->columns_in_prod)
	{
		Json deployed = json_member(deploy->seen->deployed_columns, column.key);

		if (!json_equal(deployed, column.value) &&
			!(is_string_type(deployed) && is_string_type(column.value)))
			lost = lappend(lost, str_to_cstring(column.key));
	}
	if (lost != NIL)
		note(deploy, FINDING_HISTORY_LOST,
			 psprintf("the deploy drops or rewrites %s, and the old values are lost for good",
					  quoted_words(lost)));
}

/* For a node that the deploy builds from nothing. */
static void
assess_lost_rows(const RehearsedDeploy *deploy)
{
	const AssessedModel *model = &deploy->assessment->by_node[deploy->node->index];
	int64 rows = model->rows_only_in_prod;

	if (model->columns_in_ci == NULL)
		note(deploy, FINDING_HISTORY_LOST,
			 "it is built from nothing, and no comparison shows how many rows that loses");
	else if (rows > 0)
		note(deploy, FINDING_HISTORY_LOST,
			 psprintf("it is built from nothing, which does not bring back " INT64_FORMAT
					  " of production's rows",
					  rows));
}

/* A model that has always appended on each run is meant to. */
static void
assess_repeats(const RehearsedDeploy *deploy)
{
	const DbtNode *node = deploy->node;

	if (deploy->seen->repeated_rows > 0 &&
		(deploy->previous == NULL ||
		 !str_equal(node_materialization(deploy->previous), node_materialization(node)) ||
		 code_edit_in(deploy->review->impact, node).unseen.cause ||
		 standing_of(deploy->assessment, node) == STANDING_DIFFERS))
		note(deploy, FINDING_ROWS_REPEATED,
			 psprintf("it added " INT64_FORMAT " that the first had left there",
					  deploy->seen->repeated_rows));
}

/* The same definition would have left dbt nothing new to do. */
static void
assess_without_stand_in(const RehearsedDeploy *deploy)
{
	const char *obstacle = str_to_cstring(deploy->seen->obstacle);

	if (!json_equal(deploy->seen->columns_in_prod, deploy->seen->fresh_columns) ||
		is_redefined_view(deploy))
		note(deploy, FINDING_NOT_REHEARSED, obstacle);
}

static void
assess_rehearsed_node(const RehearsedDeploy *deploy)
{
	const Rehearsed *seen = deploy->seen;
	const DbtNode *node = deploy->node;
	bool is_refreshed = is_refresh_owed(deploy->review->manifests->pr, node);
	bool has_stand_in = json_is_set(seen->columns_in_prod) && seen->obstacle.len == 0;

	/* Whatever made dbt skip it blocks already. */
	if (assess_failures(deploy) || !json_is_set(seen->deployed_columns))
		return;

	assess_repeats(deploy);
	if (is_refreshed)
		note(deploy, FINDING_REFRESHED, NULL);
	if (seen->dropped_views != NIL)
		note(deploy, FINDING_VIEW_DROPPED, quoted_words(seen->dropped_views));
	if (seen->obstacle.len > 0 && !is_refreshed)
		assess_without_stand_in(deploy);
	if (has_history(deploy) &&
		(is_refreshed || !node_keeps_rows(node) || (has_stand_in && !seen->was_kept)))
		assess_lost_rows(deploy);
	if (!seen->was_kept)
		return;

	assess_arrival(deploy);
	assess_old_rows(deploy);
	if (has_history(deploy))
		assess_old_columns(deploy);
	if (node_keeps_rows(node) && standing_of(deploy->assessment, node) == STANDING_DIFFERS)
		note(deploy, FINDING_OLD_ROWS_KEPT, NULL);
}

/* A node of another name or kind may take over a relation, as a table does from a snapshot. */
static const DbtNode *
previous_owner(const Review *review, const DbtNode *node)
{
	if (version_in_prod(review, node))
		return version_in_prod(review, node);
	foreach_dbt_node(other, review->manifests->prod, NK_BUILT)
		if (node_builds_relation(other) &&
			str_equal(relation_name_of(other), relation_name_of(node)))
			return other;
	return NULL;
}

void
assess_rehearsal(Assessment *assessment)
{
	const Review *review = assessment->review;
	Rehearsal rehearsal = read_rehearsal(review->manifests->pr);
	ListCell *cell;

	foreach(cell, rehearsal.nodes)
	{
		const Rehearsed *seen = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		assess_rehearsed_node(&(RehearsedDeploy){assessment, review, &rehearsal, seen,
												 seen->node,
												 previous_owner(review, seen->node)});
	}
}
