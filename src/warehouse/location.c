/*
 * location.c
 *		From a node to its relation in this database.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/namespace.h"
#include "commands/dbcommands.h"
#include "nodes/makefuncs.h"
#include "parser/parsetree.h"
#include "parser/scansup.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "util/errors.h"
#include "warehouse/live_columns.h"
#include "warehouse/location.h"

Json
read_schema_map(const Jsonb *document)
{
	Json map = document ? json_root(document) : MISSING_JSON;
	const char *hint = "Write it like {\"prod_db.analytics\": \"prod_fdw\"}.";

	if (document && map.kind != JK_OBJECT)
		bad_argument(errmsg("schema_map must be an object"), errhint("%s", hint));
	foreach_json(entry, map)
		if (!str_has(entry.key, '.') || json_str(entry.value).len == 0)
			bad_argument(
				errmsg("entry \"%.*s\" of schema_map does not map database.schema to a schema",
					   STR_ARGS(entry.key)),
				errhint("%s", hint));
	return map;
}

/* The name as Postgres would store it: in lower case unless it is quoted, and cut to length. */
static char *
catalog_name(Str name, bool is_quoted)
{
	char *result = is_quoted ? str_to_cstring(name) :
							   downcase_identifier(name.data, name.len, false, false);

	truncate_identifier(result, name.len, false);
	return result;
}

/*
 * Returns the catalog name of a database, schema or relation, and takes that part off the front
 * of dbt's relation_name, which shows whether dbt quotes it.  With no relation_name it counts
 * as quoted, which is dbt's default.
 */
static char *
take_part(Str *relation_name, Str part)
{
	bool is_quoted = relation_name->len == 0 || relation_name->data[0] == '"';
	int punctuation = (int) strlen(is_quoted ? "\"\"." : ".");

	if (part.len > 0)
		*relation_name =
			str_rest(*relation_name, Min(relation_name->len, part.len + punctuation));
	return catalog_name(part, is_quoted);
}

Location
locate_node(const DbtNode *node, Json schema_map)
{
	Str database = node_str(node, FIELD_DATABASE);
	Str schema = json_str(required_member(&node->identity, node->json, "schema", JK_STRING));
	Str name =
		json_str(node_get(node, node->kind == NK_SOURCE ? "identifier" : "alias", JK_STRING));
	Str label = json_str(node_get(node, "relation_name", JK_STRING));
	Str rest = label;
	Location location;
	Json mapped;

	if (name.len == 0)
		name = node_str(node, FIELD_NAME);
	location.database = take_part(&rest, database);
	location.schema = take_part(&rest, schema);
	location.name = take_part(&rest, name);
	if (database.len == 0)
		location.database = get_database_name(MyDatabaseId);
	location.label = label.len > 0 ?
						 str_to_cstring(label) :
						 psprintf("%s.%s", quote_identifier(location.database),
								  quote_qualified_identifier(location.schema, location.name));

	mapped = json_get(schema_map, psprintf("%.*s.%.*s", STR_ARGS(database), STR_ARGS(schema)));
	if (mapped.kind == JK_MISSING)
		mapped = json_get(schema_map, psprintf("%s.%s", location.database, location.schema));
	location.is_mapped = mapped.kind != JK_MISSING;
	if (location.is_mapped)
		location.local_schema = catalog_name(json_str(mapped), true);
	else
		location.local_schema =
			strcmp(location.database, get_database_name(MyDatabaseId)) == 0 ? location.schema :
																			  NULL;
	return location;
}

Oid
find_relation(Location location, LOCKMODE lock)
{
	Oid schema =
		location.local_schema ? get_namespace_oid(location.local_schema, true) : InvalidOid;

	if (!OidIsValid(schema))
		return InvalidOid;
	if (lock == NoLock)
		return get_relname_relid(location.name, schema);

	/* This looks again if dbt swaps the table while we wait for the lock. */
	return RangeVarGetRelid(
		makeRangeVar(pstrdup(location.local_schema), pstrdup(location.name), -1), lock, true);
}

bool
is_same_location(Location a, Location b)
{
	if (strcmp(a.name, b.name) != 0)
		return false;
	if (a.local_schema && b.local_schema && strcmp(a.local_schema, b.local_schema) == 0)
		return true;
	return strcmp(a.database, b.database) == 0 && strcmp(a.schema, b.schema) == 0;
}

/* Does the query read that relation alone, and give one row for each of its rows? */
static bool
selects_all_rows(const Query *query, Oid relid)
{
	const List *from = query->jointree->fromlist;
	const RangeTblEntry *source;

	if (list_length(from) != 1 || !IsA(linitial(from), RangeTblRef) || query->jointree->quals ||
		query->groupClause || query->groupingSets || query->havingQual ||
		query->distinctClause || query->limitCount || query->limitOffset)
		return false;
	source = rt_fetch(linitial_node(RangeTblRef, from)->rtindex, query->rtable);
	return source->relid == relid && source->inh && source->tablesample == NULL;
}

/* Does a query of that relation alone give just its columns, in order and by their names? */
static bool
selects_all_columns(const Query *query, Oid relid)
{
	List *columns = live_columns(relid);
	ListCell *entry_cell;
	ListCell *column_cell;

	if (list_length(query->targetList) != list_length(columns))
		return false;
	forboth(entry_cell, query->targetList, column_cell, columns)
	{
		const TargetEntry *entry = lfirst(entry_cell);
		const LiveColumn *column = lfirst(column_cell);

		if (!IsA(entry->expr, Var) || ((Var *) entry->expr)->varattno != column->number ||
			entry->resname == NULL || strcmp(entry->resname, column->name) != 0)
			return false;
	}
	return true;
}

bool
is_clone_of(Oid view, Oid original)
{
	Relation relation = try_relation_open(view, AccessShareLock);
	bool is_clone;

	if (relation == NULL)
		return false;
	is_clone = OidIsValid(original) && relation->rd_rel->relkind == RELKIND_VIEW &&
			   selects_all_rows(get_view_query(relation), original) &&
			   selects_all_columns(get_view_query(relation), original);
	relation_close(relation, AccessShareLock);
	return is_clone;
}

/* Returns InvalidAttrNumber for a system column such as ctid, as for one that is not there. */
static AttrNumber
user_column(Oid relid, const char *name)
{
	AttrNumber number = get_attnum(relid, name);

	return (AttrNumber) Max(number, InvalidAttrNumber);
}

/*
 * The catalog names that a name may mean, the likelier first.  People document a column such as
 * "Amount" without the quotes that SQL would need.
 */
static List *
spellings_of(Str name)
{
	name = str_trim(name);
	if (name.len >= 2 && name.data[0] == '"' && name.data[name.len - 1] == '"')
		return list_make1(catalog_name(str_slice(name, 1, name.len - 1), true));
	return list_make2(catalog_name(name, false), catalog_name(name, true));
}

static AttrNumber
find_column_named(Oid relid, Str name)
{
	ListCell *cell;

	foreach(cell, spellings_of(name))
	{
		AttrNumber number = user_column(relid, lfirst(cell));

		if (number != InvalidAttrNumber)
			return number;
	}
	return InvalidAttrNumber;
}

const FormData_pg_attribute *
find_attribute_named(TupleDesc columns, Str name)
{
	ListCell *cell;

	foreach(cell, spellings_of(name))
	{
		for (int i = 0; i < columns->natts; i++)
		{
			const FormData_pg_attribute *column = TupleDescAttr(columns, i);

			if (!column->attisdropped && strcmp(NameStr(column->attname), lfirst(cell)) == 0)
				return column;
		}
	}
	return NULL;
}

AttrNumber
find_declared_column(Oid relid, const DbtNode *node, const JsonCursor *column)
{
	if (checked_member(&node->identity, column->value, "columns.*.quote", JK_BOOLEAN).kind ==
		JK_TRUE)
		return user_column(relid, catalog_name(column->key, true));
	return find_column_named(relid, column->key);
}
