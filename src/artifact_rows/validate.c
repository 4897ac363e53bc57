/*
 * validate.c
 *		Reading all of a manifest that any function might, to find its faults at once.
 */
#include "postgres.h"

#include "artifact_rows/validate.h"

/* The kinds of node that have a place in the database, and so need a schema. */
#define NK_LOCATED (NK_BUILT | NK_SOURCE | NK_DATA_TEST | NK_FUNCTION)

/* What node_read does not check of a field.  Its path has at most one dot. */
typedef struct FieldShape
{
	NodeKinds read_for; /* the kinds of node that it is checked for */
	const char *path;
	JsonKinds kinds;
	JsonKinds item_kinds; /* of what is in it, if it is a container; 0 for anything */
} FieldShape;

static const FieldShape node_shapes[] = {
	{NK_ANY, "alias", JK_STRING, 0},
	{NK_ANY, "attached_node", JK_STRING, 0},
	{NK_ANY, "column_name", JK_STRING, 0},
	{NK_ANY, "compiled_code", JK_STRING, 0},
	{NK_ANY, "language", JK_STRING, 0},
	{NK_ANY, "path", JK_STRING, 0},
	{NK_ANY, "relation_name", JK_STRING, 0},
	{NK_ANY, "source_description", JK_STRING, 0},
	{NK_ANY, "source_meta", JK_OBJECT, 0},
	{NK_ANY, "meta", JK_OBJECT, 0},
	{NK_ANY, "tags", JK_STRING | JK_ARRAY, JK_STRING},
	{NK_ANY, "constraints", JK_ARRAY, JK_OBJECT},
	{NK_ANY, "dimensions", JK_ARRAY, JK_OBJECT},
	{NK_ANY, "entities", JK_ARRAY, JK_OBJECT},
	{NK_ANY, "exports", JK_ARRAY, JK_OBJECT},
	{NK_ANY, "overloads", JK_ARRAY, JK_OBJECT},
	{NK_ANY, "measures", JK_ARRAY, JK_OBJECT},
	{NK_SEED, "checksum", JK_OBJECT, 0},
	{NK_ANY, "checksum.checksum", JK_STRING, 0},
	{NK_ANY, "checksum.name", JK_STRING, 0},
	{NK_BUILT, "config.event_time", JK_STRING, 0},
	{NK_SOURCE, "config.freshness", JK_OBJECT, 0},
	{NK_ANY, "config.group", JK_STRING, 0},
	{NK_MODEL, "config.incremental_strategy", JK_STRING, 0},
	{NK_BUILT, "config.latest_version_pointer", JK_OBJECT | JK_BOOLEAN, 0},
	{NK_ANY, "config.materialized", JK_STRING, 0},
	{NK_ANY, "config.meta", JK_OBJECT, 0},
	{NK_WITH_BODY, "config.persist_docs", JK_OBJECT, 0},
	{NK_TEST, "config.severity", JK_STRING, 0},
	{NK_SNAPSHOT, "config.snapshot_meta_column_names", JK_OBJECT, 0},
	{NK_UNIT_TEST, "config.tags", JK_STRING | JK_ARRAY, JK_STRING},
	{NK_BUILT, "config.unique_key", JK_STRING | JK_ARRAY, 0},
	{NK_ANY, "contract.checksum", JK_STRING, 0},
	{NK_ANY, "contract.enforced", JK_BOOLEAN, 0},
	{NK_ANY, "depends_on.macros", JK_ARRAY, JK_STRING | JK_NULL},
	{NK_SOURCE, "freshness.error_after", JK_OBJECT, 0},
	{NK_SOURCE, "freshness.warn_after", JK_OBJECT, 0},
	{NK_ANY, "test_metadata.kwargs", JK_OBJECT, 0},
	{NK_ANY, "test_metadata.name", JK_STRING, 0},
	{NK_ANY, "test_metadata.namespace", JK_STRING, 0},
};

static void
validate_shape(const DbtNode *node, const FieldShape *shape)
{
	Str path = str_from(shape->path);
	Json holder = str_has(path, '.') ?
					  json_member(node->json, str_slice(path, 0, str_find(path, '.'))) :
					  node->json;
	Json value = checked_member(&node->identity, holder, shape->path, shape->kinds);

	if (shape->item_kinds != 0)
		require_each(&node->identity, shape->path, value, shape->item_kinds);
}

static void
validate_constraints(const Identity *identity, Json constraints)
{
	foreach_json(constraint, constraints)
	{
		required_member(identity, constraint.value, "constraints[].type", JK_STRING);
		checked_member(identity, constraint.value, "constraints[].name", JK_STRING);
		checked_member(identity, constraint.value, "constraints[].columns", JK_ARRAY);
	}
}

/* The accessors raise for a wrong shape, so their results are not needed. */
static void
validate_column(const DbtNode *node, Json column)
{
	checked_member(&node->identity, column, "columns.*.description", JK_STRING);
	checked_member(&node->identity, column, "columns.*.quote", JK_BOOLEAN);
	column_type(node, column);
	column_tags(node, column);
	meta_of(&node->identity, column);
	validate_constraints(&node->identity, column_constraints(node, column));
}

static void
validate_node(const DbtNode *node)
{
	for (Size i = 0; i < lengthof(node_shapes); i++)
		if (node->kind & node_shapes[i].read_for)
			validate_shape(node, &node_shapes[i]);
	require_json(&node->identity, "fqn", node_fqn(node), JK_ARRAY);
	node_parent_ids(node);
	if (node->kind & NK_LOCATED)
		required_member(&node->identity, node->json, "schema", JK_STRING);
	if (node->positions[FIELD_DEPRECATION_DATE])
		require_timestamp(&node->identity, "deprecation_date",
						  node_field(node, FIELD_DEPRECATION_DATE));
	validate_constraints(&node->identity, node_field(node, FIELD_CONSTRAINTS));
	foreach_json(column, node_columns(node))
		validate_column(node, column.value);
}

void
validate_manifest(const Manifest *manifest)
{
	const Identity *identity = &manifest->artifact.identity;
	ListCell *cell;

	foreach_dbt_node(node, manifest, NK_ANY)
		validate_node(node);
	for (int i = 0; i < manifest->macro_count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		macro_callee_ids(&manifest->macros[i]);
	}
	foreach(cell, manifest_disabled_models(manifest))
		node_enforces_contract(lfirst(cell));
	manifest_project_files(manifest);
	checked_member(identity, manifest->artifact.metadata, "metadata.env", JK_OBJECT);
	require_each(identity, "selectors", manifest_collection(manifest, "selectors"), JK_OBJECT);
}
