/*
 * assess_project.c
 *		The findings that come from the manifests and the runs, and not from a table.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "artifact/digests.h"
#include "review/accept.h"
#include "review/blame.h"
#include "review/error_text.h"
#include "review/assessment.h"
#include "select/evaluate.h"
#include "state/changes.h"
#include "state/contract.h"
#include "util/settings.h"
#include "util/subtransaction.h"
#include "warehouse/location.h"

typedef struct DefaultSelection
{
	const Manifest *manifest;
	NodeSet nodes;
} DefaultSelection;

static void
select_by_default(void *argument)
{
	DefaultSelection *selection = argument;
	Scope scope = {
		.manifest = selection->manifest, .kinds = NK_BUILT, .indirect = INDIRECT_EMPTY};

	selection->nodes = select_quietly(scope, NULL).set;
}

/* The DbtNodes of pr that a plain dbt build took in prod, and that a default selector now
 * leaves out. */
static List *
nodes_no_longer_deployed(const ManifestPair *manifests)
{
	DefaultSelection before = {.manifest = manifests->prod};
	DefaultSelection after = {.manifest = manifests->pr};
	List *nodes = NIL;

	/* Equal selectors prove nothing, because a model can lose the tag that they ask for. */
	if (json_size(manifest_collection(manifests->pr, "selectors")) == 0)
		return NIL;

	/* One that needs state or results takes other nodes on each run, and none for good. */
	if (try_and_roll_back(select_by_default, &before) ||
		try_and_roll_back(select_by_default, &after))
		return NIL;

	foreach_dbt_node(node, manifests->pr, NK_BUILT)
	{
		const DbtNode *previous = manifest_node(manifests->prod, node->identity.unique_id);

		if (previous && node_set_has(before.nodes, previous->index) &&
			!node_set_has(after.nodes, node->index) && !node_is_ephemeral(node))
			nodes = lappend(nodes, unconstify(DbtNode *, node));
	}
	return nodes;
}

/* dbt runs nothing for these.  Whatever reads a changed source counts as changed itself. */
#define NK_NEVER_RUN \
	(NK_SOURCE | NK_ANALYSIS | NK_EXPOSURE | NK_METRIC | NK_SEMANTIC_MODEL | NK_SAVED_QUERY)

/* Adds a finding for each node that failed, and one for all that were skipped. */
static void
assess_runs(Assessment *assessment)
{
	const Review *review = assessment->review;
	const List *failed = outcomes_in_state(review->evidence, BUILD_FAILED);
	int skipped = 0;
	ListCell *cell;

	foreach(cell, failed)
	{
		const Outcome *outcome = lfirst(cell);
		const DbtNode *node = manifest_node(review->manifests->pr, outcome->identity.unique_id);

		add_finding(assessment, FINDING_NODE_FAILED, outcome->identity.unique_id,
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
		add_finding(assessment, FINDING_SKIPPED, WHOLE_PROJECT,
					psprintf("%d %s %s", skipped, skipped == 1 ? "node was" : "nodes were",
							 failed ? "skipped behind what failed" : "not run"));
}

/* Adds the nodes whose SQL the analysis expects to fail, unless a build knows better. */
static void
assess_breakage(Assessment *assessment)
{
	const Review *review = assessment->review;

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
			add_finding(assessment, FINDING_BROKEN, node->identity.unique_id,
						effect->origin.id.len == 0 ||
								str_equal(effect->origin.id, node->identity.unique_id) ?
							effect->detail :
							psprintf("%s, after the edit to \"%s\"", effect->detail,
									 display_name(assessment->review, effect->origin.id)));
		}
	}
}

static void
assess_contracts(Assessment *assessment)
{
	ListCell *cell;
	ListCell *break_cell;

	foreach(cell, broken_contracts(assessment->review->manifests))
	{
		const BrokenContract *contract = lfirst(cell);
		const DbtNode *node = manifest_node(assessment->review->manifests->pr, contract->id);

		foreach(break_cell, contract->breaks)
		{
			const ContractBreak *broken = lfirst(break_cell);

			add_finding(assessment, FINDING_CONTRACT_BROKEN, contract->id, broken->detail)
				->is_accepted =
				node && broken->column &&
				is_accepted_column(assessment->review->acceptance, node, broken->column);
		}
	}
}

static void
assess_name(Assessment *assessment, const DbtNode *prod, const DbtNode *pr)
{
	CodeEdit edit = code_edit_in(assessment->review->impact, pr);

	if (edit.may_be_renamed)
		add_finding(assessment, FINDING_NAMING_MACRO, pr->identity.unique_id, NULL);
	if (edit.is_renamed)
		add_finding(assessment, FINDING_MODEL_MOVED, pr->identity.unique_id,
					psprintf("prod has it as %s", locate_node(prod, MISSING_JSON).label));
}

/* What comes, goes or moves in the warehouse, whether or not it is selected. */
static void
assess_relations(Assessment *assessment)
{
	const Review *review = assessment->review;
	ListCell *cell;

	foreach(cell, nodes_no_longer_deployed(review->manifests))
		add_finding(assessment, FINDING_DEFAULT_SELECTOR,
					((DbtNode *) lfirst(cell))->identity.unique_id, NULL);
	foreach(cell, removed_nodes(review->manifests, NK_BUILT))
		if (!node_is_ephemeral(lfirst(cell)))
			add_finding(assessment, FINDING_MODEL_REMOVED,
						((DbtNode *) lfirst(cell))->identity.unique_id, NULL);

	foreach_dbt_node(node, review->manifests->pr, NK_BUILT)
	{
		const DbtNode *previous = version_in_prod(review, node);
		bool is_built_in_prod = previous && !node_is_ephemeral(previous);

		if (previous == NULL && !node_is_ephemeral(node))
			add_finding(assessment, FINDING_MODEL_ADDED, node->identity.unique_id, NULL);
		else if (is_built_in_prod && node_is_ephemeral(node))
			add_finding(assessment, FINDING_MODEL_NOW_EPHEMERAL, node->identity.unique_id,
						NULL);
		else if (is_built_in_prod)
			assess_name(assessment, previous, node);
	}
}

/* Adds one finding for all the nodes that read a var which may have changed unseen. */
static void
assess_vars(Assessment *assessment)
{
	const List *readers = assessment->review->unverified_var_readers;
	int count = list_length(readers);

	if (readers == NIL)
		return;
	add_finding(
		assessment, FINDING_VARS, WHOLE_PROJECT,
		psprintf("\"%s\" %s",
				 display_name(assessment->review,
							  ((DbtNode *) linitial(readers))->identity.unique_id),
				 count == 1 ? "reads one" : psprintf("and %d more read one", count - 1)));
}

/* Code that a build in CI does not run, or whose effect is in no model's table. */
static void
assess_unseen_code(Assessment *assessment)
{
	ManifestPair *manifests = assessment->review->manifests;
	ListCell *cell;

	foreach_dbt_node(node, manifests->pr, NK_BUILT | NK_SOURCE | NK_FUNCTION)
	{
		UnseenEdit unseen = code_edit_in(assessment->review->impact, node).unseen;

		if (unseen.cause)
			add_finding(assessment,
						unseen.is_in_later_runs ? FINDING_INCREMENTAL_BRANCH :
												  FINDING_TARGET_BRANCH,
						node->identity.unique_id, unseen.cause);
	}
	foreach(cell, changed_project_hooks(manifests))
		add_finding(assessment, FINDING_PROJECT_HOOK,
					((DbtNode *) lfirst(cell))->identity.unique_id, NULL);
	assess_vars(assessment);
	if (have_other_flags(manifests->prod, manifests->pr))
		add_finding(assessment, FINDING_FLAGS, WHOLE_PROJECT, NULL);
}

/*
 * The next deploy builds a table or a view anew, so comparing it is enough.  It only adds to an
 * incremental model, and only refreshes a materialized view, with the SQL that prod's has.
 */
static void
assess_unsettled_nodes(Assessment *assessment)
{
	const ManifestPair *manifests = assessment->review->manifests;

	foreach_dbt_node(node, manifests->pr, NK_BUILT)
		if ((node_keeps_rows(node) ||
			 str_is(node_materialization(node), "materialized_view")) &&
			is_unsettled(manifests->prod, node))
			add_finding(assessment, FINDING_UNFINISHED_DEPLOY, node->identity.unique_id, NULL);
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
assess_other_changes(Assessment *assessment)
{
	const Review *review = assessment->review;
	NodeSet excluded = excluded_nodes(review);

	foreach_dbt_node(node, review->manifests->pr, NK_ANY & ~(NK_NEVER_RUN | NK_OPERATION))
	{
		Str id = node->identity.unique_id;
		BuildState build = build_of(review->evidence, node).state;
		const char *otherwise = why_built_otherwise(review->impact, node);

		if (!is_changed(assessment->review, node) || node_is_ephemeral(node) ||
			build == BUILD_FAILED || build == BUILD_SKIPPED)
			continue;

		if (node->kind & NK_BUILT)
		{
			if (is_selected(review, node))
				continue;
			if (is_proven_unaffected(review, node))
				assessment->by_node[node->index].standing = STANDING_SPARED;
			else if (change_reasons(review->manifests, node) != REASON_UNVERIFIABLE)
				add_finding(assessment, FINDING_NOT_SELECTED, id, NULL);
			else if (node_set_has(excluded, node->index))
			{
				assessment->by_node[node->index].standing = STANDING_ONE_SIDED;
				add_finding(assessment, FINDING_NOT_RUN, id, "a large seed that is excluded");
			}
			else
				add_finding(assessment, FINDING_LARGE_SEED, id, NULL);
		}
		else if (is_proven_unaffected(review, node) || (build == BUILD_PROVEN && !otherwise))
			continue;
		else if (otherwise)
			add_finding(assessment, FINDING_TARGET_BRANCH, id, otherwise);
		else if (node->kind & NK_TEST)
			add_finding(assessment, FINDING_NOT_RUN, id, "a new or changed test");
		else
			add_finding(assessment, FINDING_NO_EVIDENCE, id,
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
assess_unknown_nodes(Assessment *assessment)
{
	const Manifest *prod = assessment->review->manifests->prod;
	const Manifest *pr = assessment->review->manifests->pr;

	foreach_json_pair(node, manifest_collection(prod, "nodes"),
					  manifest_collection(pr, "nodes"))
		if (!manifest_node(prod, node.key) && !manifest_node(pr, node.key) &&
			!is_same_unknown_node(node.left, node.right))
			add_finding(assessment, FINDING_UNKNOWN_NODE, node.key, NULL);
}

void
assess_project(Assessment *assessment)
{
	if (is_same_invocation(assessment->review->manifests))
		add_finding(assessment, FINDING_SAME_INVOCATION, WHOLE_PROJECT, NULL);
	assess_runs(assessment);
	assess_breakage(assessment);
	assess_contracts(assessment);
	assess_relations(assessment);
	assess_unseen_code(assessment);
	assess_unsettled_nodes(assessment);
	assess_other_changes(assessment);
	assess_unknown_nodes(assessment);
}
