/*
 * judge_project.c
 *		The findings that come from the manifests and the runs, and not from a table.
 */
#include "postgres.h"

#include "artifact/digests.h"
#include "review/accept.h"
#include "review/blame.h"
#include "review/deployed.h"
#include "review/error_text.h"
#include "review/judge.h"
#include "state/changes.h"
#include "state/contract.h"
#include "warehouse/location.h"

/* dbt runs nothing for these.  Whatever reads a changed source counts as changed itself. */
#define NK_NEVER_RUN \
	(NK_SOURCE | NK_ANALYSIS | NK_EXPOSURE | NK_METRIC | NK_SEMANTIC_MODEL | NK_SAVED_QUERY)

/* Adds a finding for each node that failed, and one for all that were skipped. */
static void
judge_runs(Judgement *judgement)
{
	const Review *review = judgement->review;
	const List *failed = outcomes_in_state(review->evidence, BUILD_FAILED);
	int skipped = 0;
	ListCell *cell;

	foreach(cell, failed)
	{
		const Outcome *outcome = lfirst(cell);
		const DbtNode *node = manifest_node(review->manifests->pr, outcome->identity.unique_id);

		add_finding(judgement, FINDING_NODE_FAILED, outcome->identity.unique_id,
					describe_failed_outcome(outcome, may_quote_errors(review, node)));
	}
	foreach(cell, outcomes_in_state(review->evidence, BUILD_SKIPPED))
	{
		const DbtNode *node = manifest_node(review->manifests->pr,
											((Outcome *) lfirst(cell))->identity.unique_id);

		CHECK_FOR_INTERRUPTS();
		if (node == NULL || !((node->kind & NK_NEVER_RUN) || node_is_ephemeral(node)))
			skipped++;
	}
	if (skipped > 0)
		add_finding(judgement, FINDING_SKIPPED, WHOLE_PROJECT,
					psprintf("%d %s %s", skipped, skipped == 1 ? "node was" : "nodes were",
							 failed ? "skipped behind what failed" : "not run"));
}

/* Adds the nodes whose SQL the analysis expects to fail, unless a build knows better. */
static void
judge_breakage(Judgement *judgement)
{
	const Review *review = judgement->review;

	foreach_dbt_node(node, review->manifests->pr, NK_ANY)
	{
		const NodeImpact *impact = node_impact(review->impact, node);
		BuildState build = build_of(review->evidence, node).state;
		ListCell *cell;

		if (impact == NULL || build == BUILD_FAILED ||
			(build == BUILD_PROVEN && why_built_otherwise(review->impact, node) == NULL))
			continue;
		foreach(cell, impact->effects)
		{
			const Effect *effect = lfirst(cell);

			if (effect->kind != EFFECT_BROKEN)
				continue;
			add_finding(judgement, FINDING_BROKEN, node->identity.unique_id,
						effect->origin.id.len == 0 ||
								str_equal(effect->origin.id, node->identity.unique_id) ?
							effect->detail :
							psprintf("%s, after the edit to \"%s\"", effect->detail,
									 display_name(judgement->names, effect->origin.id)));
		}
	}
}

static void
judge_contracts(Judgement *judgement)
{
	ListCell *cell;
	ListCell *break_cell;

	foreach(cell, broken_contracts(judgement->review->manifests))
	{
		const BrokenContract *contract = lfirst(cell);
		const DbtNode *node = manifest_node(judgement->review->manifests->pr, contract->id);

		foreach(break_cell, contract->breaks)
		{
			const ContractBreak *broken = lfirst(break_cell);

			add_finding(judgement, FINDING_CONTRACT_BROKEN, contract->id, broken->detail);
			((Finding *) llast(judgement->findings))->is_accepted =
				node && broken->column &&
				is_accepted_column(judgement->review->acceptance, node, broken->column);
		}
	}
}

static void
judge_name(Judgement *judgement, const DbtNode *prod, const DbtNode *pr)
{
	CodeEdit edit = code_edit_in(judgement->review->impact, pr);

	if (edit.may_be_renamed)
		add_finding(judgement, FINDING_NAMING_MACRO, pr->identity.unique_id, NULL);
	if (edit.is_renamed)
		add_finding(judgement, FINDING_MODEL_MOVED, pr->identity.unique_id,
					psprintf("prod has it as %s", locate_node(prod, MISSING_JSON).label));
}

/* What comes, goes or moves in the warehouse, whether or not it is selected. */
static void
judge_relations(Judgement *judgement)
{
	const Review *review = judgement->review;
	ListCell *cell;

	foreach(cell, nodes_no_longer_deployed(review->manifests))
		add_finding(judgement, FINDING_DEFAULT_SELECTOR,
					((DbtNode *) lfirst(cell))->identity.unique_id, NULL);
	foreach(cell, removed_nodes(review->manifests, NK_BUILT))
		if (!node_is_ephemeral(lfirst(cell)))
			add_finding(judgement, FINDING_MODEL_REMOVED,
						((DbtNode *) lfirst(cell))->identity.unique_id, NULL);

	foreach_dbt_node(node, review->manifests->pr, NK_BUILT)
	{
		const DbtNode *previous = version_in_prod(review, node);
		bool is_built_in_prod = previous && !node_is_ephemeral(previous);

		if (previous == NULL && !node_is_ephemeral(node))
			add_finding(judgement, FINDING_MODEL_ADDED, node->identity.unique_id, NULL);
		else if (is_built_in_prod && node_is_ephemeral(node))
			add_finding(judgement, FINDING_MODEL_NOW_EPHEMERAL, node->identity.unique_id, NULL);
		else if (is_built_in_prod)
			judge_name(judgement, previous, node);
	}
}

/* Adds one finding for all the nodes that read a var which may have changed unseen. */
static void
judge_vars(Judgement *judgement)
{
	const List *readers = judgement->review->unverified_var_readers;
	int count = list_length(readers);

	if (readers == NIL)
		return;
	add_finding(
		judgement, FINDING_VARS, WHOLE_PROJECT,
		psprintf(
			"\"%s\" %s",
			display_name(judgement->names, ((DbtNode *) linitial(readers))->identity.unique_id),
			count == 1 ? "reads one" : psprintf("and %d more read one", count - 1)));
}

/* Code that a build in CI does not run, or whose effect is in no model's table. */
static void
judge_unseen_code(Judgement *judgement)
{
	ManifestPair *manifests = judgement->review->manifests;
	ListCell *cell;

	foreach_dbt_node(node, manifests->pr, NK_BUILT | NK_SOURCE | NK_FUNCTION)
	{
		UnseenEdit unseen = code_edit_in(judgement->review->impact, node).unseen;

		if (unseen.cause)
			add_finding(judgement,
						unseen.is_in_later_runs ? FINDING_INCREMENTAL_BRANCH :
												  FINDING_TARGET_BRANCH,
						node->identity.unique_id, unseen.cause);
	}
	foreach(cell, changed_project_hooks(manifests))
		add_finding(judgement, FINDING_PROJECT_HOOK,
					((DbtNode *) lfirst(cell))->identity.unique_id, NULL);
	judge_vars(judgement);
	if (have_other_flags(manifests->prod, manifests->pr))
		add_finding(judgement, FINDING_FLAGS, WHOLE_PROJECT, NULL);
}

/*
 * The next deploy builds a table or a view anew, so comparing it is enough.  It only adds to an
 * incremental model, and only refreshes a materialized view, with the SQL that prod's has.
 */
static void
judge_unsettled_nodes(Judgement *judgement)
{
	const ManifestPair *manifests = judgement->review->manifests;

	foreach_dbt_node(node, manifests->pr, NK_BUILT)
		if ((node_keeps_rows(node) ||
			 str_is(node_materialization(node), "materialized_view")) &&
			is_unsettled(manifests->prod, node))
			add_finding(judgement, FINDING_UNFINISHED_DEPLOY, node->identity.unique_id, NULL);
}

/* The nodes that the argument "exclude" matches. */
static NodeSet
excluded_nodes(const Review *review)
{
	Scope scope = review->scope;

	if (review->request.exclude == NULL)
		return node_set_create(review->manifests->pr);
	return select_nodes(&scope, review->request.exclude, NULL).set;
}

/* Of the changed nodes that no comparison has dealt with, each needs a reason to pass. */
static void
judge_other_changes(Judgement *judgement)
{
	const Review *review = judgement->review;
	NodeSet excluded = excluded_nodes(review);

	foreach_dbt_node(node, review->manifests->pr, NK_ANY & ~(NK_NEVER_RUN | NK_OPERATION))
	{
		Str id = node->identity.unique_id;
		BuildState build = build_of(review->evidence, node).state;
		const char *otherwise = why_built_otherwise(review->impact, node);

		if (!node_set_has(judgement->changed, node->index) || node_is_ephemeral(node) ||
			build == BUILD_FAILED || build == BUILD_SKIPPED)
			continue;

		if (node->kind & NK_BUILT)
		{
			if (is_selected(review, node))
				continue;
			if (is_proven_unaffected(review, node))
				judgement->standings[node->index] = STANDING_SPARED;
			else if (change_reasons(review->manifests, node) != REASON_UNVERIFIABLE)
				add_finding(judgement, FINDING_NOT_SELECTED, id, NULL);
			else if (node_set_has(excluded, node->index))
			{
				judgement->standings[node->index] = STANDING_ONE_SIDED;
				add_finding(judgement, FINDING_NOT_RUN, id, "a large seed that is excluded");
			}
			else
				add_finding(judgement, FINDING_LARGE_SEED, id, NULL);
		}
		else if (is_proven_unaffected(review, node) || (build == BUILD_PROVEN && !otherwise))
			continue;
		else if (otherwise)
			add_finding(judgement, FINDING_TARGET_BRANCH, id, otherwise);
		else if (node->kind & NK_TEST)
			add_finding(judgement, FINDING_NOT_RUN, id, "a new or changed test");
		else
			add_finding(judgement, FINDING_NO_EVIDENCE, id,
						describe_missing_proof(review->evidence, node));
	}
}

/* For a type that a later dbt adds, only its checksum, code and configs can show this. */
static bool
is_same_unknown_node(Json prod, Json pr)
{
	return json_is_set(json_get(prod, "checksum")) &&
		   json_equal(json_get(prod, "checksum"), json_get(pr, "checksum")) &&
		   json_equal(json_get(prod, "raw_code"), json_get(pr, "raw_code")) &&
		   json_equal(json_get(prod, "unrendered_config"), json_get(pr, "unrendered_config"));
}

/* manifest_read leaves out a node of an unknown type, so no other rule sees it change. */
static void
judge_unknown_nodes(Judgement *judgement)
{
	const Manifest *prod = judgement->review->manifests->prod;
	const Manifest *pr = judgement->review->manifests->pr;

	foreach_json_pair(node, manifest_collection(prod, "nodes"),
					  manifest_collection(pr, "nodes"))
		if (!manifest_node(prod, node.key) && !manifest_node(pr, node.key) &&
			!is_same_unknown_node(node.left, node.right))
			add_finding(judgement, FINDING_UNKNOWN_NODE, node.key, NULL);
}

/*
 * A model passes by its standing, and not because no rule has found anything.  So each changed
 * or selected one that is still unchecked gets a finding, if it has none that could block.
 */
static void
require_standings(Judgement *judgement)
{
	const Review *review = judgement->review;
	StrMap *explained = strmap_create(list_length(judgement->findings));
	ListCell *cell;

	foreach(cell, judgement->findings)
	{
		const Finding *finding = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (finding->unique_id && finding_blocks(finding))
			strmap_add(explained, str_from(finding->unique_id), 0);
	}
	foreach_dbt_node(node, review->manifests->pr, NK_BUILT)
		if ((node_set_has(judgement->changed, node->index) || is_selected(review, node)) &&
			judgement->standings[node->index] == STANDING_UNCHECKED &&
			!node_is_ephemeral(node) &&
			build_of(review->evidence, node).state != BUILD_SKIPPED &&
			strmap_get(explained, node->identity.unique_id) == NOT_FOUND)
			add_finding(judgement, FINDING_NOT_COMPARED, node->identity.unique_id,
						"nothing has cleared it");
}

void
judge_project(Judgement *judgement)
{
	if (is_same_invocation(judgement->review->manifests))
		add_finding(judgement, FINDING_SAME_INVOCATION, WHOLE_PROJECT, NULL);
	judge_runs(judgement);
	judge_breakage(judgement);
	judge_contracts(judgement);
	judge_relations(judgement);
	judge_unseen_code(judgement);
	judge_unsettled_nodes(judgement);
	judge_other_changes(judgement);
	judge_unknown_nodes(judgement);
	judge_readers(judgement);
	require_standings(judgement);
	judge_deploy(judgement);
}
