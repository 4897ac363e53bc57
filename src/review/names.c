/*
 * names.c
 *		What a review calls a node: its name, unless two share that.
 */
#include "postgres.h"

#include "review/names.h"

struct NodeNames
{
	const ManifestPair *manifests;
	StrMap *shared; /* the names that more than one node has */
};

/* A source has its source's name in front, and a versioned model has its version behind. */
static Str
short_name(const DbtNode *node)
{
	Str name = node_str(node, FIELD_NAME);

	if (node->kind == NK_SOURCE)
		return str_from(
			psprintf("%.*s.%.*s", STR_ARGS(node_str(node, FIELD_SOURCE_NAME)), STR_ARGS(name)));
	if (node_is_versioned(node))
		return str_from(psprintf("%.*s.v%.*s", STR_ARGS(name),
								 STR_ARGS(json_scalar_text(node_field(node, FIELD_VERSION)))));
	return name;
}

/* These are often named after their model, which should not lose its name for that. */
#define NK_NAMESAKES (NK_METRIC | NK_SEMANTIC_MODEL | NK_SAVED_QUERY)

/* "number" is unique to the node, and "owners" has that of the first node with each name. */
static void
note_name(NodeNames *names, StrMap *owners, const DbtNode *node, int number)
{
	Str name = short_name(node);

	if (strmap_add(owners, name, number) != number)
		strmap_add(names->shared, name, true);
}

const NodeNames *
node_names_of(const ManifestPair *manifests)
{
	NodeNames *names = palloc(sizeof(NodeNames));
	StrMap *owners = strmap_create(manifests->pr->node_count);
	int number = 0;

	*names = (NodeNames){manifests, strmap_create(0)};
	foreach_dbt_node(node, manifests->pr, NK_ANY & ~NK_NAMESAKES)
		note_name(names, owners, node, number++);
	foreach_dbt_node(node, manifests->prod, NK_ANY & ~NK_NAMESAKES)
		if (manifest_node(manifests->pr, node->identity.unique_id) == NULL)
			note_name(names, owners, node, number++);
	return names;
}

char *
display_name(const NodeNames *names, Str unique_id)
{
	const DbtNode *node = manifest_node(names->manifests->pr, unique_id);
	Str name;

	if (node == NULL)
		node = manifest_node(names->manifests->prod, unique_id);
	if (node == NULL || (node->kind & NK_NAMESAKES))
		return str_to_cstring(unique_id);
	name = short_name(node);
	if (name.len == 0 || strmap_get(names->shared, name) != NOT_FOUND)
		return str_to_cstring(unique_id);
	return str_to_cstring(name);
}
