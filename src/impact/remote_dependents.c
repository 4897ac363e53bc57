/*
 * remote_dependents.c
 *		The views and functions on another server that read a relation which schema_map leads
 * to.
 *
 * Here each of those views is a foreign table, which depends on nothing.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "utils/builtins.h"

#include "diff/read/foreign.h"
#include "diff/read/source.h"
#include "impact/names.h"
#include "impact/remote_dependents.h"
#include "util/subtransaction.h"

/*
 * Takes a catalog's OID, a schema and a name.  It gives the same of each view and function that
 * pg_depend has as a user of that, and of each function whose body has the name as a word.
 */
#define USERS_QUERY \
	"WITH used AS (SELECT oid, name FROM (" \
	"SELECT tableoid, oid, relnamespace, relname FROM pg_class UNION ALL " \
	"SELECT tableoid, oid, pronamespace, proname FROM pg_proc) AS o (catalog, oid, schema, name) " \
	"WHERE (catalog, schema, name) = (%1$u, to_regnamespace(quote_ident(%2$s))::oid, %3$s)), " \
	"recorded AS (SELECT classid, objid FROM pg_depend " \
	"WHERE refclassid = %1$u AND refobjid IN (SELECT oid FROM used)) " \
	"SELECT c.tableoid::text, nspname::text, relname::text FROM pg_class AS c " \
	"JOIN pg_namespace AS n ON n.oid = relnamespace JOIN pg_rewrite AS r ON ev_class = c.oid " \
	"WHERE ev_type = '1' AND (r.tableoid, r.oid) IN (TABLE recorded) UNION " \
	"SELECT p.tableoid::text, nspname::text, proname::text FROM pg_proc AS p " \
	"JOIN pg_namespace AS n ON n.oid = pronamespace WHERE (p.tableoid, p.oid) IN (TABLE recorded) " \
	"OR p.oid >= %4$u AND prosrc ~* ('(^|\\W)' || regexp_replace(%3$s, '\\W', '.', 'g') || '($|\\W)') " \
	"AND (%1$u = p.tableoid OR prosrc ~* '\\m(from|table)\\M') AND NOT EXISTS (SELECT FROM pg_depend " \
	"WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e')) ORDER BY 1, 2, 3"

typedef struct RemoteSearch
{
	const Project *project;
	const Location *location;
	List *found; /* the relation itself, and then its Dependents */
} RemoteSearch;

static bool
is_found(const RemoteSearch *search, const Dependent *object)
{
	ListCell *cell;

	foreach(cell, search->found)
	{
		const Dependent *other = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (other->catalog == object->catalog && strcmp(other->schema, object->schema) == 0 &&
			strcmp(other->name, object->name) == 0)
			return true;
	}
	return false;
}

static void
add_if_new(RemoteSearch *search, Oid catalog, const char *schema, const char *name)
{
	Dependent *object = palloc(sizeof(Dependent));

	*object = (Dependent){catalog, InvalidOid, schema, name};
	if (!is_found(search, object) &&
		(search->found == NIL || catalog == ProcedureRelationId ||
		 !builds_relation_named(search->project, search->location->database, schema, name)))
		search->found = lappend(search->found, object);
}

static void
search_server(void *argument)
{
	RemoteSearch *search = argument;
	Oid relid = find_relation(*search->location, AccessShareLock);
	const char *sql = psprintf("SELECT FROM %s", qualified_relation_name(relid));
	List *links = foreign_links(query_plan(query_rewrite(query_analyze(sql, NULL)), sql, 0));
	const RangeVar *name = remote_table_name(relid);
	ListCell *row;

	if (links == NIL)
		elog(ERROR, "only postgres_fdw can ask its server");
	add_if_new(search, RelationRelationId, name->schemaname, name->relname);
	for (int i = 0; i < list_length(search->found); i++)
	{
		const Dependent *used = list_nth(search->found, i);

		sql = psprintf(USERS_QUERY, used->catalog, quote_literal_cstr(used->schema),
					   quote_literal_cstr(used->name), FirstNormalObjectId);
		foreach(row, foreign_query_for_texts(linitial(links), sql, 3))
			add_if_new(search, atooid(linitial(lfirst(row))), lsecond(lfirst(row)),
					   lthird(lfirst(row)));
	}
}

bool
find_remote_dependents(const Project *project, const Location *location, List **dependents)
{
	RemoteSearch search = {project, location, NIL};

	if (try_and_roll_back(search_server, &search))
		return false;
	*dependents = list_delete_first(search.found);
	return true;
}
