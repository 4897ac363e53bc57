/*
 * drift.c
 *		dbt_state_drift.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "util/call.h"
#include "util/type_name.h"
#include "warehouse/location.h"
#include "warehouse/types.h"

typedef struct Audit
{
	FunctionCallInfo fcinfo;
	Json schema_map;
	TypeMatcher types;
	List *schemas;	 /* the OIDs of those that the project builds into */
	StrMap *claimed; /* the qualified names of the relations that belong to a node */
} Audit;

static void
emit_drift(const Audit *audit, const char *kind, const DbtNode *node, const char *relation,
		   const Str *column, const char *detail)
{
	Row row = {.count = 0};

	row_add_cstring(&row, kind);
	row_add_cstring(&row, node ? str_to_cstring(node->owner.id) : NULL);
	row_add_cstring(&row, relation);
	row_add_cstring(&row, column ? str_to_cstring(*column) : NULL);
	row_add_cstring(&row, detail);
	row_emit(&row, audit->fcinfo);
}

/* NULL for what dbt never builds, such as an index. */
static const char *
describe_relkind(char relkind)
{
	switch (relkind)
	{
		case RELKIND_RELATION:
		case RELKIND_PARTITIONED_TABLE:
			return "table";
		case RELKIND_VIEW:
			return "view";
		case RELKIND_MATVIEW:
			return "materialized view";
		case RELKIND_FOREIGN_TABLE:
			return "foreign table";
		default:
			return NULL;
	}
}

/* NULL if it could be anything: a source, or a materialization of the project's own. */
static const char *
expected_kind(const DbtNode *node)
{
	static const char *const tables[] = {"table", "incremental", "seed", "snapshot", NULL};
	Str materialization = node_materialization(node);

	if (choice_index(tables, materialization) != NOT_FOUND)
		return "table";
	if (str_is(materialization, "view"))
		return "view";
	return str_is(materialization, "materialized_view") ? "materialized view" : NULL;
}

static void
check_columns(Audit *audit, const DbtNode *node, Location location, Oid relid)
{
	foreach_json(column, node_columns(node))
	{
		AttrNumber number = find_declared_column(relid, node, &column);
		Str declared = json_str(column_type(node, column.value));
		HeapTuple tuple =
			number == InvalidAttrNumber ? NULL : SearchSysCacheCopyAttNum(relid, number);
		Form_pg_attribute actual = tuple ? (Form_pg_attribute) GETSTRUCT(tuple) : NULL;

		if (actual == NULL)
			emit_drift(audit, "missing_column", node, location.label, &column.key,
					   node_enforces_contract(node) ? "it is part of the contract" :
													  "it is documented");
		else if (declared.len > 0 &&
				 !type_matches(&audit->types, declared, actual->atttypid, actual->atttypmod))
			emit_drift(audit, "type_mismatch", node, location.label, &column.key,
					   psprintf("it is %s, not %.*s",
								type_name(actual->atttypid, actual->atttypmod),
								STR_ARGS(declared)));
	}
}

static void
check_relation(Audit *audit, const DbtNode *node, Location location)
{
	Oid relid = find_relation(location, NoLock);
	char relkind = get_rel_relkind(relid);
	const char *actual = describe_relkind(relkind);
	const char *expected = expected_kind(node);

	if (location.local_schema == NULL)
		emit_drift(audit, "other_database", node, location.label, NULL,
				   "it cannot be checked without an entry in schema_map");
	else if (actual == NULL)
		emit_drift(audit, "missing_relation", node, location.label, NULL,
				   psprintf("there is no such %s", expected ? expected : "relation"));
	else
	{
		/* A foreign table does not say what it stands for. */
		if (expected && strcmp(actual, expected) != 0 &&
			!(relkind == RELKIND_FOREIGN_TABLE && location.is_mapped))
			emit_drift(audit, "wrong_relation_kind", node, location.label, NULL,
					   psprintf("it is a %s, not a %s", actual, expected));
		check_columns(audit, node, location, relid);
	}
}

static void
claim(Audit *audit, const char *schema, const char *name)
{
	strmap_add(audit->claimed, str_from(quote_qualified_identifier(schema, name)), 0);
}

/* From 1.12, dbt may keep a view under a versioned model's bare name. */
static void
claim_latest_version_pointer(Audit *audit, const DbtNode *model, const char *schema)
{
	Json pointer = node_member(model, FIELD_CONFIG, "latest_version_pointer", JK_OBJECT);
	Json alias = json_get(pointer, "alias");

	if (node_is_versioned(model) && json_is_set(pointer) &&
		json_get(pointer, "enabled").kind != JK_FALSE)
		claim(
			audit, schema,
			str_to_cstring(json_is_set(alias) ? json_str(alias) : node_str(model, FIELD_NAME)));
}

static void
audit_node(Audit *audit, const DbtNode *node)
{
	Location location = locate(node, audit->schema_map);
	Oid schema =
		location.local_schema ? get_namespace_oid(location.local_schema, true) : InvalidOid;

	if (!(node->kind & NK_DATA_TEST))
		check_relation(audit, node, location);
	if (!OidIsValid(schema))
		return;
	claim(audit, location.local_schema, location.name);
	claim_latest_version_pointer(audit, node, location.local_schema);
	if (node_builds_relation(node))
		audit->schemas = list_append_unique_oid(audit->schemas, schema);
}

typedef struct Orphan
{
	const char *name;
	const char *kind;
} Orphan;

static int
compare_orphans(const ListCell *a, const ListCell *b)
{
	CHECK_FOR_INTERRUPTS();
	return strcmp(((Orphan *) lfirst(a))->name, ((Orphan *) lfirst(b))->name);
}

static List *
find_orphans(const Audit *audit)
{
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	List *orphans = NIL;
	HeapTuple tuple;

	while ((tuple = systable_getnext(scan)))
	{
		Form_pg_class class = (Form_pg_class) GETSTRUCT(tuple);
		Orphan orphan = {.kind = describe_relkind(class->relkind)};

		CHECK_FOR_INTERRUPTS();
		if (orphan.kind == NULL || class->relispartition ||
			!list_member_oid(audit->schemas, class->relnamespace))
			continue;
		orphan.name = quote_qualified_identifier(get_namespace_name(class->relnamespace),
												 NameStr(class->relname));
		if (strmap_get(audit->claimed, str_from(orphan.name)) == NOT_FOUND &&
			!OidIsValid(getExtensionOfObject(RelationRelationId, class->oid)))
			orphans = lappend(orphans, memcpy(palloc(sizeof(orphan)), &orphan, sizeof(orphan)));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	list_sort(orphans, compare_orphans);
	return orphans;
}

SQL_FUNCTION(dbt_state_drift);

Datum
dbt_state_drift(PG_FUNCTION_ARGS)
{
	const Manifest *manifest = manifest_read("manifest", optional_jsonb(fcinfo, 0));
	Audit audit = {fcinfo,
				   read_schema_map(optional_jsonb(fcinfo, 1)),
				   {strmap_create(0), NIL},
				   NIL,
				   strmap_create(manifest->node_count)};
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, nodes_by_id(manifest, NK_BUILT | NK_SOURCE | NK_DATA_TEST))
	{
		CHECK_FOR_INTERRUPTS();
		if (!node_is_ephemeral(lfirst(cell)))
			audit_node(&audit, lfirst(cell));
	}
	foreach(cell, find_orphans(&audit))
	{
		const Orphan *orphan = lfirst(cell);

		emit_drift(&audit, "orphan_relation", NULL, orphan->name, NULL,
				   psprintf("no node builds this %s", orphan->kind));
	}
	return (Datum) 0;
}
