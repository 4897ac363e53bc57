/*
 * deployed.c
 *		What a plain dbt build takes, which a default selector can narrow.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "review/deployed.h"
#include "select/evaluate.h"
#include "util/settings.h"
#include "util/subtransaction.h"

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
	int level = NewGUCNestLevel();

	/* The caller did not ask for this selection, so its warnings would mislead. */
	pin_setting("client_min_messages", "error");
	selection->nodes = select_nodes(&scope, NULL, NULL).set;
	restore_settings(level);
}

List *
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
