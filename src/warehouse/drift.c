/*
 * drift.c
 *		dbt_state_drift: where the database's catalog differs from a manifest.
 *
 * Each node is checked first, and claims the name of its relation.  What is then unclaimed in
 * the schemas that the project builds into is an orphan.  No user's relation is locked, so this
 * never waits for a build.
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
#include "warehouse/live_columns.h"
#include "warehouse/location.h"
#include "warehouse/types.h"

typedef enum DriftSeverity
{
	DRIFT_INFO, /* it changes no result */
	DRIFT_WARN,
	DRIFT_ERROR /* what relies on the manifest will fail */
} DriftSeverity;

typedef struct Drift
{
	const char *kind;
	DriftSeverity severity;
	const char *detail;
} Drift;

typedef struct DriftSearch
{
	FunctionCallInfo fcinfo;
	const Manifest *manifest;
	Json schema_map;
	TypeMatcher *types;
	List *schemas;	 /* the OIDs of those that the project builds into */
	StrMap *claimed; /* the qualified names of the relations that belong to a node */
} DriftSearch;

/* The node is NULL for an orphan, and the column is NULL for a whole relation. */
static void
emit_drift(const DriftSearch *search, const DbtNode *node, const char *relation,
		   const Str *column, Drift drift)
{
	static const char *const severity_names[] = {"info", "warn", "error"};
	ResultRow row = {.count = 0};

	row_add_cstring(&row, drift.kind);
	row_add_cstring(&row, node ? str_to_cstring(node->identity.unique_id) : NULL);
	row_add_cstring(&row, relation);
	row_add_cstring(&row, column ? str_to_cstring(*column) : NULL);
	row_add_cstring(&row, drift.detail);
	row_add_cstring(&row, severity_names[drift.severity]);
	row_emit(&row, search->fcinfo);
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

/* Names what lists the node's columns, for a message. */
static const char *
declarer_of_columns(const DbtNode *node)
{
	return node_enforces_contract(node) ? "the contract" : "the documentation";
}

/* Suggests an undocumented column of a similar name, since it may have been renamed. */
static Drift
describe_missing_column(const DbtNode *node, Oid relid, Str name)
{
	Suggestion suggestion = {.word = name};
	char *detail = psprintf("%s lists this column, but the relation does not have it",
							declarer_of_columns(node));
	ListCell *cell;

	foreach(cell, live_columns(relid))
	{
		Str other = str_from(((LiveColumn *) lfirst(cell))->name);

		if (json_member(node_field(node, FIELD_COLUMNS), other).kind == JK_MISSING)
			suggestion_consider(&suggestion, other);
	}
	if (suggestion.found)
		detail = psprintf("%s; it has \"%.*s\"", detail, STR_ARGS(suggestion.best));
	return (Drift){"missing_column", DRIFT_ERROR, detail};
}

static Drift
describe_other_type(const DbtNode *node, Form_pg_attribute actual, Str declared,
					TypeMatch match)
{
	char *detail = psprintf("the column is %s, but %s says %.*s",
							type_name(actual->atttypid, actual->atttypmod),
							declarer_of_columns(node), STR_ARGS(declared));
	Drift drift = {"type_mismatch", node_enforces_contract(node) ? DRIFT_ERROR : DRIFT_WARN,
				   detail};

	if (match == TYPE_UNKNOWN)
		drift.detail = psprintf("%s, which is not one of Postgres's own types", detail);
	else if (match == TYPE_INTERCHANGEABLE)
	{
		drift.severity = DRIFT_INFO;
		drift.detail = psprintf("%s, which reads the same", detail);
	}
	return drift;
}

static void
check_columns(DriftSearch *search, const DbtNode *node, Location location, Oid relid)
{
	foreach_json(column, node_columns(node))
	{
		AttrNumber number = find_declared_column(relid, node, &column);
		Str declared = str_trim(json_str(column_type(node, column.value)));
		HeapTuple tuple =
			number == InvalidAttrNumber ? NULL : SearchSysCacheCopyAttNum(relid, number);
		Form_pg_attribute actual = tuple ? (Form_pg_attribute) GETSTRUCT(tuple) : NULL;
		TypeMatch match = TYPE_SAME;

		if (actual == NULL)
			emit_drift(search, node, location.label, &column.key,
					   describe_missing_column(node, relid, column.key));
		else if (declared.len > 0)
			match = match_type(search->types, declared, actual->atttypid, actual->atttypmod);
		if (match != TYPE_SAME)
			emit_drift(search, node, location.label, &column.key,
					   describe_other_type(node, actual, declared, match));
	}
}

static Drift
describe_missing_relation(const DbtNode *node)
{
	const char *expected = expected_kind(node);

	if (node->kind == NK_SOURCE)
		return (Drift){"missing_relation", DRIFT_ERROR,
					   "the source names a relation that does not exist"};
	return (Drift){"missing_relation", DRIFT_ERROR,
				   psprintf("the %s's %s was never built, or has been dropped",
							resource_type_name(node->kind), expected ? expected : "relation")};
}

static void
check_relation(DriftSearch *search, const DbtNode *node, Location location)
{
	Oid relid = find_relation(location, NoLock);
	char relkind = get_rel_relkind(relid);
	const char *actual = describe_relkind(relkind);
	const char *expected = expected_kind(node);

	if (location.local_schema == NULL)
		emit_drift(search, node, location.label, NULL,
				   (Drift){"other_database", DRIFT_WARN,
						   "it cannot be checked without an entry in schema_map"});
	else if (actual == NULL)
		emit_drift(search, node, location.label, NULL, describe_missing_relation(node));
	else
	{
		/* A foreign table does not say what it stands for. */
		if (expected && strcmp(actual, expected) != 0 &&
			!(relkind == RELKIND_FOREIGN_TABLE && location.is_mapped))
			emit_drift(search, node, location.label, NULL,
					   (Drift){"wrong_relation_kind", DRIFT_WARN,
							   psprintf("it is a %s, but its materialization makes a %s",
										actual, expected)});
		check_columns(search, node, location, relid);
	}
}

/* Notes that a relation of this name is no orphan. */
static void
claim(DriftSearch *search, const char *schema, const char *name)
{
	strmap_add(search->claimed, str_from(quote_qualified_identifier(schema, name)), 0);
}

/* dbt may keep a view under a versioned model's bare name: 1.12 if asked, and 2 by default. */
static void
claim_latest_version_pointer(DriftSearch *search, const DbtNode *model, const char *schema)
{
	Json pointer =
		node_member(model, FIELD_CONFIG, "latest_version_pointer", JK_OBJECT | JK_BOOLEAN);
	Json enabled = pointer.kind == JK_OBJECT ? json_get(pointer, "enabled") : pointer;
	Str alias = str_trim(json_str(json_get(pointer, "alias")));
	bool is_enabled =
		json_is_set(enabled) ? enabled.kind == JK_TRUE : is_from_dbt2(search->manifest);

	if (is_enabled && node_is_versioned(model) &&
		str_equal(json_scalar_text(node_field(model, FIELD_VERSION)),
				  json_scalar_text(node_field(model, FIELD_LATEST_VERSION))))
		claim(search, schema,
			  str_to_cstring(alias.len > 0 ? alias : node_str(model, FIELD_NAME)));
}

/* A test only claims its name, since it has a table only if it ever stored its failures. */
static void
check_node(DriftSearch *search, const DbtNode *node)
{
	Location location = locate_node(node, search->schema_map);
	Oid schema =
		location.local_schema ? get_namespace_oid(location.local_schema, true) : InvalidOid;

	if (!(node->kind & NK_DATA_TEST))
		check_relation(search, node, location);
	if (!OidIsValid(schema))
		return;
	claim(search, location.local_schema, location.name);
	claim_latest_version_pointer(search, node, location.local_schema);
	if (node_builds_relation(node))
		search->schemas = list_append_unique_oid(search->schemas, schema);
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

/*
 * Lists the Orphans by name.  A partition or an extension's table is none.  Every node must
 * have been checked first.
 */
static List *
find_orphans(const DriftSearch *search)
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
			!list_member_oid(search->schemas, class->relnamespace))
			continue;
		orphan.name = quote_qualified_identifier(get_namespace_name(class->relnamespace),
												 NameStr(class->relname));
		if (strmap_get(search->claimed, str_from(orphan.name)) == NOT_FOUND &&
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
	DriftSearch search = {fcinfo,
						  manifest,
						  read_schema_map(optional_jsonb(fcinfo, 1)),
						  type_matcher_create(TYPES_OF_POSTGRES),
						  NIL,
						  strmap_create(manifest->node_count)};
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, nodes_by_id(manifest, NK_BUILT | NK_SOURCE | NK_DATA_TEST))
	{
		CHECK_FOR_INTERRUPTS();
		if (!node_is_ephemeral(lfirst(cell)))
			check_node(&search, lfirst(cell));
	}
	foreach(cell, find_orphans(&search))
	{
		const Orphan *orphan = lfirst(cell);

		emit_drift(&search, NULL, orphan->name, NULL,
				   (Drift){"orphan_relation", DRIFT_WARN,
						   psprintf("no node builds this %s", orphan->kind)});
	}
	return (Datum) 0;
}
