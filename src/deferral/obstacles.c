/*
 * obstacles.c
 *		What would keep the current role from reading a relation or calling a function.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "utils/acl.h"
#include "utils/catcache.h"
#include "utils/fmgrprotos.h"
#include "utils/syscache.h"

#include "deferral/obstacles.h"

static const char other_database[] = "it is in another database, and cannot be checked";

static List *
sole_obstacle(const char *obstacle)
{
	return list_make1(pstrdup(obstacle));
}

/* Through the SQL functions, which are the same in every version of Postgres. */
static bool
has_privilege(PGFunction inquiry, Oid object, const char *privilege)
{
	return DatumGetBool(
		DirectFunctionCall2(inquiry, ObjectIdGetDatum(object), CStringGetTextDatum(privilege)));
}

static char *
describe_denial(const char *privilege, const char *object)
{
	return psprintf("role %s lacks %s on %s",
					quote_identifier(GetUserNameFromId(GetUserId(), false)), privilege, object);
}

/*
 * The schema must exist, and has_own says whether the role has the privilege on the object
 * itself.  A mapped schema only mirrors what dbt will read, so its privileges say nothing.
 */
static List *
missing_privileges(Location location, bool has_own, const char *own_privilege)
{
	Oid schema = get_namespace_oid(location.local_schema, false);
	List *obstacles = NIL;

	if (location.is_mapped)
		return NIL;
	if (!has_privilege(has_schema_privilege_id, schema, "USAGE"))
		obstacles = lappend(obstacles, describe_denial("USAGE", "its schema"));
	if (!has_own)
		obstacles = lappend(obstacles, describe_denial(own_privilege, "it"));
	return obstacles;
}

List *
obstacles_to_reading(Location location)
{
	Oid relid = find_relation(location, NoLock);
	HeapTuple tuple;
	bool is_populated;
	List *obstacles;

	if (location.local_schema == NULL)
		return sole_obstacle(other_database);
	tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	if (!HeapTupleIsValid(tuple))
		return sole_obstacle("the relation is missing");
	is_populated = ((Form_pg_class) GETSTRUCT(tuple))->relispopulated;
	ReleaseSysCache(tuple);

	/* A grant on some of the columns may be all that the readers need. */
	obstacles =
		missing_privileges(location,
						   pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
							   pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT,
														 ACLMASK_ANY) == ACLCHECK_OK,
						   "SELECT");
	if (!is_populated)
		obstacles = lappend(obstacles, pstrdup("the materialized view is not populated"));
	return obstacles;
}

/* The OIDs of the functions of that name in that schema. */
static List *
find_overloads(Location location)
{
	Oid schema =
		location.local_schema ? get_namespace_oid(location.local_schema, true) : InvalidOid;
	CatCList *namesakes = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(location.name));
	List *overloads = NIL;

	for (int i = 0; i < namesakes->n_members; i++)
	{
		Form_pg_proc function = (Form_pg_proc) GETSTRUCT(&namesakes->members[i]->tuple);

		if (function->pronamespace == schema)
			overloads = lappend_oid(overloads, function->oid);
	}
	ReleaseSysCacheList(namesakes);
	return overloads;
}

bool
function_exists(Location location)
{
	return find_overloads(location) != NIL;
}

List *
obstacles_to_calling(Location location)
{
	List *overloads = find_overloads(location);
	bool may_execute = false;
	ListCell *cell;

	if (location.local_schema == NULL)
		return sole_obstacle(other_database);

	/* Foreign tables mirror a schema without its functions, and nothing could clear that. */
	if (location.is_mapped)
		return NIL;
	if (overloads == NIL)
		return sole_obstacle("the function is missing");
	foreach(cell, overloads)
		may_execute |= has_privilege(has_function_privilege_id, lfirst_oid(cell), "EXECUTE");
	return missing_privileges(location, may_execute, "EXECUTE");
}
