/*
 * manifest_rows.c
 *		A manifest as tables of nodes, models, columns, tests and edges.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/formatting.h"
#include "utils/memutils.h"

#include "artifact/manifest.h"
#include "artifact_rows/row_values.h"
#include "artifact_rows/owner.h"

/* The result of one call.  The emit_ functions fill its row in the order of sql/tables.sql. */
typedef struct ManifestTable
{
	FunctionCallInfo fcinfo;
	const Manifest *manifest;
	ResultRow row;
} ManifestTable;

/*
 * The body of each function here.  It calls emit for the enabled nodes of these kinds, by
 * unique_id, and frees what that allocates after each.
 */
static Datum
list_nodes(FunctionCallInfo fcinfo, NodeKinds kinds,
		   void (*emit)(ManifestTable *, const DbtNode *))
{
	ManifestTable table = {fcinfo, manifest_read("manifest", optional_jsonb(fcinfo, 0)),
						   .row.count = 0};
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state row", ALLOCSET_DEFAULT_SIZES);
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, nodes_by_id(table.manifest, kinds))
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);

		CHECK_FOR_INTERRUPTS();
		emit(&table, lfirst(cell));
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	return (Datum) 0;
}

static Json
string_config(const DbtNode *node, const char *key)
{
	return node_member(node, FIELD_CONFIG, key, JK_STRING);
}

static void
row_add_owner(ResultRow *row, const Manifest *manifest, const DbtNode *node)
{
	List *names = owners_of(manifest, node);

	row_add_cstring(row, names ? join_words(names, ", ") : NULL);
}

/* A value that is not set becomes {}, so that the column is never NULL. */
static void
row_add_object(ResultRow *row, Json value)
{
	row_add_json(row, json_is_set(value) ? value : json_parse("{}"));
}

static void
emit_node(ManifestTable *table, const DbtNode *node)
{
	ResultRow *row = &table->row;
	Str materialization = node_materialization(node);

	row_add_str(row, node->identity.unique_id);
	row_add_cstring(row, resource_type_name(node->kind));
	row_add_text(row, node_field(node, FIELD_NAME));
	row_add_text(row, node_field(node, FIELD_PACKAGE_NAME));
	row_add_words(row, node_tags(node));
	row_add_words(row, node_fqn(node));
	row_add_text(row, node_field(node, FIELD_ORIGINAL_FILE_PATH));
	row_add_str(row, node_str(node, FIELD_DESCRIPTION));
	row_add_object(row, node_meta(node));
	row_add_owner(row, table->manifest, node);
	row_add_text(row, group_of(node));
	row_add_text(row, materialization.len > 0 ? json_of_str(materialization) : MISSING_JSON);
	row_add_text(row, node_get(node, "relation_name", JK_STRING));
	row_add_object(row, node_field(node, FIELD_CONFIG));
	row_emit(row, table->fcinfo);
}

/* Changes whenever the model's code, configs, description, schema, database or file does. */
static char *
metadata_hash(const DbtNode *model)
{
	static const Field fields[] = {FIELD_CHECKSUM, FIELD_CONFIG,	  FIELD_DATABASE,
								   FIELD_SCHEMA,   FIELD_DESCRIPTION, FIELD_ORIGINAL_FILE_PATH};
	uint64 hash = 0;

	for (Size i = 0; i < lengthof(fields); i++)
	{
		Json value = node_field(model, fields[i]);

		hash = hash_bytes_extended((const unsigned char *) value.data, value.len, hash + i);
	}
	return psprintf("%016llx", (unsigned long long) hash);
}

static void
emit_model(ManifestTable *table, const DbtNode *model)
{
	const Artifact *artifact = &table->manifest->artifact;
	Json unique_key = node_member(model, FIELD_CONFIG, "unique_key", JK_STRING | JK_ARRAY);
	ResultRow *row = &table->row;

	row_add_str(row, model->identity.unique_id);
	row_add_text(row, node_get(model, "alias", JK_STRING));
	row_add_text(row, node_member(model, FIELD_CHECKSUM, "checksum", JK_STRING));
	row_add_str(row, node_materialization(model));
	row_add_words(row, node_tags(model));
	row_add_object(row, node_meta(model));
	row_add_owner(row, table->manifest, model);
	row_add_text(row, node_field(model, FIELD_DATABASE));
	row_add_text(row, node_field(model, FIELD_SCHEMA));
	row_add_words(row, node_member(model, FIELD_DEPENDS_ON, "macros", JK_ARRAY));
	row_add_words(row, node_parent_ids(model));
	row_add_str(row, node_str(model, FIELD_DESCRIPTION));
	row_add_text(row, node_field(model, FIELD_NAME));
	row_add_text(row, node_field(model, FIELD_PACKAGE_NAME));
	row_add_text(row, node_field(model, FIELD_ORIGINAL_FILE_PATH));
	row_add_text(row, node_get(model, "path", JK_STRING));
	row_add_text(row, node_field(model, FIELD_PATCH_PATH));
	row_add_timestamp(row, &artifact->identity, "metadata.generated_at",
					  json_get(artifact->metadata, "generated_at"));
	row_add_cstring(row, metadata_hash(model));
	if (json_is_set(unique_key))
		row_add_words(row, unique_key);
	else
		row_add_null(row);
	row_add_text(row, string_config(model, "incremental_strategy"));
	row_add_text(row, group_of(model));
	row_add_str(row, node_access(model));
	row_add(row, BoolGetDatum(node_enforces_contract(model)));
	row_add_text(row, node_field(model, FIELD_VERSION));
	row_add_text(row, string_config(model, "event_time"));
	row_add_text(row, node_get(model, "relation_name", JK_STRING));
	row_emit(row, table->fcinfo);
}

static int
compare_keys(const ListCell *a, const ListCell *b)
{
	CHECK_FOR_INTERRUPTS();
	return str_compare(((JsonCursor *) lfirst(a))->key, ((JsonCursor *) lfirst(b))->key);
}

/* Emits the documented columns by name, since jsonb has not kept their order. */
static void
emit_columns(ManifestTable *table, const DbtNode *node)
{
	ResultRow *row = &table->row;
	List *columns = NIL;
	ListCell *cell;

	foreach_json(column, node_columns(node))
		columns = lappend(columns, memcpy(palloc(sizeof(column)), &column, sizeof(column)));
	list_sort(columns, compare_keys);

	foreach(cell, columns)
	{
		const JsonCursor *column = lfirst(cell);
		List *constraints = NIL;

		foreach_json(constraint, column_constraints(node, column->value))
			constraints =
				list_concat(constraints, json_words(json_get(constraint.value, "type")));
		row_add_str(row, node->identity.unique_id);
		row_add_cstring(row, resource_type_name(node->kind));
		row_add_str(row, column->key);
		row_add_text(row, column_type(node, column->value));
		row_add_str(row, json_str(checked_member(&node->identity, column->value,
												 "columns.*.description", JK_STRING)));
		row_add_words(row, column_tags(node, column->value));
		row_add_object(row, meta_of(&node->identity, column->value));
		row_add_cstrings(row, constraints);
		row_emit(row, table->fcinfo);
	}
}

static const char *
test_type(const DbtNode *test)
{
	if (test->kind == NK_UNIT_TEST)
		return "unit";
	return test->kind == NK_GENERIC_TEST ? "generic" : "singular";
}

static void
emit_test(ManifestTable *table, const DbtNode *test)
{
	Str severity = json_str(string_config(test, "severity"));
	ResultRow *row = &table->row;

	row_add_str(row, test->identity.unique_id);
	row_add_text(row, node_field(test, FIELD_NAME));
	row_add_text(row, node_field(test, FIELD_PACKAGE_NAME));
	row_add_cstring(row, test_type(test));
	row_add_text(row, node_member(test, FIELD_TEST_METADATA, "name", JK_STRING));
	row_add_text(row, node_member(test, FIELD_TEST_METADATA, "namespace", JK_STRING));
	row_add_text(row, tested_node_id(test));
	row_add_text(row, node_get(test, "column_name", JK_STRING));
	row_add_cstring(row, severity.len > 0 ? asc_tolower(severity.data, severity.len) : "error");
	row_add_object(row, node_member(test, FIELD_TEST_METADATA, "kwargs", JK_OBJECT));
	row_add_words(row, node_tags(test));
	row_add_words(row, node_parent_ids(test));
	row_emit(row, table->fcinfo);
}

/* Emits each enabled parent once.  A parent that the manifest lacks is left out. */
static void
emit_edges(ManifestTable *table, const DbtNode *child)
{
	List *parents = NIL;
	const DbtNode *previous = NULL;
	ListCell *cell;

	foreach_json(id, node_parent_ids(child))
	{
		const DbtNode *parent = manifest_node(table->manifest, json_str(id.value));

		if (parent && parent->enabled)
			parents = lappend(parents, unconstify(DbtNode *, parent));
	}
	foreach(cell, sort_by_id(parents))
	{
		if (lfirst(cell) == previous)
			continue;
		previous = lfirst(cell);
		row_add_str(&table->row, previous->identity.unique_id);
		row_add_str(&table->row, child->identity.unique_id);
		row_emit(&table->row, table->fcinfo);
	}
}

#define MANIFEST_TABLE(name, kinds, emit) \
	SQL_FUNCTION(name); \
	Datum name(PG_FUNCTION_ARGS) \
	{ \
		return list_nodes(fcinfo, kinds, emit); \
	}

/* Defines a SQL function that takes a manifest. */
MANIFEST_TABLE(dbt_state_nodes, NK_ANY, emit_node)
MANIFEST_TABLE(dbt_state_models, NK_MODEL, emit_model)
MANIFEST_TABLE(dbt_state_columns, NK_ANY, emit_columns)
MANIFEST_TABLE(dbt_state_tests, NK_TEST, emit_test)
MANIFEST_TABLE(dbt_state_edges, NK_ANY, emit_edges)
