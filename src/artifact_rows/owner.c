/*
 * owner.c
 *		Who answers for a node.
 */
#include "postgres.h"

#include "artifact_rows/owner.h"

Json
group_of(const DbtNode *node)
{
	return node->positions[FIELD_GROUP] ? node_field(node, FIELD_GROUP) :
										  node_member(node, FIELD_CONFIG, "group", JK_STRING);
}

/* A person as dbt describes one, or a name, or a list of names. */
static List *
names_of_owner(Json owner)
{
	if (owner.kind != JK_OBJECT)
		return json_words(owner);
	return json_words(
		json_get(owner, json_is_truthy(json_get(owner, "email")) ? "email" : "name"));
}

List *
owners_of(const Manifest *manifest, const DbtNode *node)
{
	List *names = names_of_owner(json_get(node_meta(node), "owner"));
	Str group = json_str(group_of(node));

	if (names == NIL)
		names = names_of_owner(json_get(json_get(node->json, "source_meta"), "owner"));
	if (names == NIL)
		names = names_of_owner(json_get(node_field(node, FIELD_CONFIG), "owner"));
	if (names == NIL)
		names = names_of_owner(node_field(node, FIELD_OWNER));
	if (names != NIL || group.len == 0)
		return names;
	foreach_json(entry, manifest_collection(manifest, "groups"))
		if (str_equal(json_str(json_get(entry.value, "name")), group))
			names = names_of_owner(json_get(entry.value, "owner"));
	return names;
}
