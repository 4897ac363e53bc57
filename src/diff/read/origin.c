/*
 * origin.c
 *		Seeing through the names that foreign tables and "dbt clone" give to one relation.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "utils/lsyscache.h"

#include "diff/read/foreign.h"
#include "diff/read/origin.h"
#include "compat.h"

/* A name, perhaps qualified, as pg_get_viewdef prints it. */
#define NAME_PATTERN "((\\w+|\"([^\"]|\"\")+\")\\.?)+"

/* A plain view only selects columns of one relation. */
#define PLAIN_VIEW_PATTERN \
	"^ SELECT " NAME_PATTERN "(,\\s+" NAME_PATTERN ")*\\s+FROM " NAME_PATTERN ";$"

/* A relation on some server. */
typedef struct RelationOrigin
{
	/*
	 * The database's name and the time at which its server started.  That is the same from
	 * wherever it is asked for, and differs for a restored copy.
	 */
	const char *database;
	const char *relid;
	const char *selects_from; /* for a plain view, the OID of what it selects from; or NULL */
} RelationOrigin;

/*
 * SQL that gives the fields of a relation's RelationOrigin, or no row if there is no such
 * relation.  It uses only the catalog, because another server may not have the extension.
 */
static char *
origin_query(const char *schema, const char *name)
{
	return psprintf(
		"SELECT concat(to_json(pg_postmaster_start_time() AT TIME ZONE 'UTC'),"
		" ' ', current_database()), c.oid::text, "
		"(SELECT min(d.refobjid)::text FROM pg_rewrite AS r JOIN pg_depend AS d ON d.objid = r.oid "
		"WHERE r.ev_class = c.oid AND d.classid = 'pg_rewrite'::regclass "
		"AND d.refclassid = 'pg_class'::regclass AND d.refobjid <> c.oid "
		"AND c.relkind = 'v' AND pg_get_viewdef(c.oid) ~ %s) "
		"FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace "
		"WHERE n.nspname = %s AND c.relname = %s",
		quote_literal_cstr(PLAIN_VIEW_PATTERN), quote_literal_cstr(schema),
		quote_literal_cstr(name));
}

/* Appends the RelationOrigin in the result of origin_query, if there is one. */
static List *
add_origin(List *origins, const List *rows)
{
	RelationOrigin *origin;

	if (rows == NIL)
		return origins;
	origin = palloc(sizeof(RelationOrigin));
	*origin = (RelationOrigin){linitial(linitial(rows)), lsecond(linitial(rows)),
							   lthird(linitial(rows))};
	return lappend(origins, origin);
}

static List *
add_local_origin(List *origins, Oid relid)
{
	return add_origin(origins,
					  query_catalog(origin_query(get_namespace_name(get_rel_namespace(relid)),
												 get_rel_name(relid))));
}

/*
 * Appends the RelationOrigin behind a foreign table, which must be all that the source reads.
 * For any other relation it does nothing.
 */
static List *
add_remote_origin(List *origins, const Source *source, Oid relid)
{
	List *links = foreign_links(source->scan);
	const RangeVar *remote;

	if (links == NIL || get_rel_relkind(relid) != RELKIND_FOREIGN_TABLE)
		return origins;
	remote = remote_table_name(relid);
	return add_origin(
		origins, foreign_query_for_texts(linitial(links),
										 origin_query(remote->schemaname, remote->relname), 3));
}

/* Is the copy the original itself, or a plain view onto it? */
static bool
leads_to(const RelationOrigin *copy, const RelationOrigin *original)
{
	return strcmp(copy->database, original->database) == 0 &&
		   (strcmp(copy->relid, original->relid) == 0 ||
			(copy->selects_from && strcmp(copy->selects_from, original->relid) == 0));
}

bool
is_other_name_for(const Source *copy, const Source *original)
{
	Oid copy_id = copy->from.relid;
	Oid original_id = original->from.relid;
	List *copies;
	List *originals;
	ListCell *a;
	ListCell *b;

	if (!OidIsValid(copy_id) || !OidIsValid(original_id))
		return false;
	if (copy_id == original_id)
		return true;
	if (copy->kind != RELKIND_VIEW && copy->kind != RELKIND_FOREIGN_TABLE &&
		original->kind != RELKIND_FOREIGN_TABLE)
		return false;

	copies = add_local_origin(NIL, copy_id);
	if (copies != NIL && ((RelationOrigin *) linitial(copies))->selects_from)
		copy_id = atooid(((RelationOrigin *) linitial(copies))->selects_from);
	copies = add_remote_origin(copies, copy, copy_id);
	originals = add_remote_origin(add_local_origin(NIL, original_id), original, original_id);
	foreach(a, copies)
		foreach(b, originals)
			if (leads_to(lfirst(a), lfirst(b)))
				return true;
	return false;
}
