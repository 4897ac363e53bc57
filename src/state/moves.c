/*
 * moves.c
 *		Pairing a node whose id changed, as when it moves between packages, by its relation.
 *
 * To dbt such a node is removed and another is new, and the state: selectors say the same.
 * Production has one relation all along, and that is what an analysis and a review look at.
 */
#include "postgres.h"

#include "artifact/renderings.h"
#include "state/moves.h"
#include "state/state.h"
#include "util/alloc.h"

#define NK_WITH_RELATION (NK_BUILT | NK_SOURCE)

/*
 * What tells the node's relation, or nothing.  Between two targets, that is as much of its name
 * as the project chooses.
 */
static Str
relation_key(const ManifestPair *manifests, const DbtNode *node)
{
	Json config = node_field(node, FIELD_CONFIG);

	if (node_is_ephemeral(node) || relation_name_of(node).len == 0)
		return (Str){"", 0};
	if (node->kind == NK_SOURCE || are_rendered_alike(manifests->prod, manifests->pr))
		return str_from(psprintf("%d %.*s", node->kind, STR_ARGS(relation_name_of(node))));
	return str_from(psprintf("%d %.*s\1%.*s\1%.*s", node->kind,
							 STR_ARGS(json_str(json_get(config, "database"))),
							 STR_ARGS(json_str(json_get(config, "schema"))),
							 STR_ARGS(json_str(node_get(node, "alias", JK_STRING)))));
}

/* Its nodes and their index can be changed.  The rest is shared. */
static Manifest *
copy_of(const Manifest *manifest)
{
	Manifest *copy = memcpy(palloc(sizeof(Manifest)), manifest, sizeof(Manifest));

	copy->nodes = alloc_array(DbtNode, manifest->node_count);
	memcpy(copy->nodes, manifest->nodes, sizeof(DbtNode) * manifest->node_count);
	copy->node_indexes = strmap_create(manifest->node_count);
	for (int index = 0; index < manifest->node_count; index++)
	{
		CHECK_FOR_INTERRUPTS();
		strmap_add(copy->node_indexes, manifest->nodes[index].identity.unique_id, index);
	}
	return copy;
}

ManifestPair *
paired_by_relation(ManifestPair *manifests)
{
	StrMap *gone = strmap_create(0);
	Manifest *prod = NULL;

	foreach_dbt_node(node, manifests->prod, NK_WITH_RELATION)
		if (same_node_in(manifests->pr, node) == NULL)
			strmap_add(gone, relation_key(manifests, node), node->index);

	foreach_dbt_node(node, manifests->pr, NK_WITH_RELATION)
	{
		Str key =
			same_node_in(manifests->prod, node) ? (Str){"", 0} : relation_key(manifests, node);
		int index = key.len > 0 ? strmap_get(gone, key) : NOT_FOUND;
		DbtNode *moved;

		if (index == NOT_FOUND)
			continue;
		prod = prod ? prod : copy_of(manifests->prod);
		moved = &prod->nodes[index];
		if (moved->written_id.data)
			continue;
		moved->written_id = moved->identity.unique_id;
		moved->identity.unique_id = node->identity.unique_id;
		strmap_add(prod->node_indexes, node->identity.unique_id, index);
	}
	return prod ? manifest_pair_begin(prod, manifests->pr) : manifests;
}
