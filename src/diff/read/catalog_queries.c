/*
 * catalog_queries.c
 *		What to ask another server that may not have the extension, in plain SQL.
 */
#include "postgres.h"

#include "nodes/primnodes.h"
#include "utils/builtins.h"

#include "diff/read/catalog_queries.h"
#include "util/str.h"

/* It follows views as Postgres does: each reads as its owner, unless it is security_invoker. */
char *
restricting_policy_query(const List *relations)
{
	List *names = NIL;
	ListCell *cell;

	Assert(relations != NIL);
	foreach(cell, relations)
	{
		const RangeVar *name = lfirst(cell);

		names = lappend(names, psprintf("(%s, %s)", quote_literal_cstr(name->schemaname),
										quote_literal_cstr(name->relname)));
	}
	return psprintf(
		"WITH RECURSIVE caller AS (SELECT oid FROM pg_roles WHERE rolname = current_user), "
		"reads(relid, reader) AS ("
		"SELECT c.oid, caller.oid FROM caller, pg_class AS c "
		"JOIN pg_namespace AS n ON n.oid = c.relnamespace "
		"WHERE (n.nspname, c.relname) IN (%s) "
		"UNION "
		"SELECT d.refobjid, CASE WHEN (SELECT option_value::bool "
		"FROM pg_options_to_table(v.reloptions) WHERE option_name = 'security_invoker') "
		"THEN caller.oid ELSE v.relowner END "
		"FROM caller, reads JOIN pg_class AS v ON v.oid = reads.relid AND v.relkind = 'v' "
		"JOIN pg_rewrite AS w ON w.ev_class = v.oid AND w.ev_type = '1' "
		"JOIN pg_depend AS d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid "
		"AND d.refclassid = 'pg_class'::regclass) "
		"SELECT '' FROM reads JOIN pg_class AS c ON c.oid = reads.relid "
		"JOIN pg_roles AS u ON u.oid = reads.reader "
		"WHERE c.relrowsecurity AND NOT u.rolsuper AND NOT u.rolbypassrls "
		"AND (c.relforcerowsecurity OR NOT pg_has_role(u.oid, c.relowner, 'USAGE')) AND ("
		"SELECT bool_or(polpermissive AND is_true) AND bool_and(polpermissive OR is_true) "
		"FROM pg_policy, texteq(pg_get_expr(polqual, polrelid), 'true') AS is_true "
		"WHERE polrelid = c.oid AND polcmd IN ('r', '*') AND EXISTS ("
		"SELECT FROM unnest(polroles) AS r WHERE r = 0 OR pg_has_role(u.oid, r, 'USAGE'))"
		") IS NOT TRUE",
		join_words(names, ", "));
}

/*
 * The server's locks tell what it has read, through any views, and keep those tables as they
 * were read.  The functions see the newest catalog, and the tables the snapshot's.
 */
const char *const rebuilt_tables_query =
	"SELECT o.identity "
	"FROM pg_locks AS l, pg_identify_object('pg_class'::regclass, l.relation, 0) AS o "
	"WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation' "
	"AND o.type IN ('table', 'materialized view') AND NOT EXISTS ("
	"SELECT FROM pg_class AS c WHERE c.oid = l.relation "
	"AND c.relfilenode IN (0, pg_relation_filenode(c.oid)) AND (c.relkind <> 'p' OR "
	"ARRAY(SELECT inhrelid FROM pg_inherits "
	"WHERE inhparent = c.oid AND NOT inhdetachpending ORDER BY 1) = "
	"ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid) WHERE level = 1 ORDER BY 1))) "
	"ORDER BY 1";

/* The versions of Postgres have other columns for the provider and its locale. */
const char *const locale_query =
	"SELECT concat_ws(' ', datcollate, datctype, nullif(fields ->> 'datlocprovider', 'c'), "
	"fields ->> 'daticulocale', fields ->> 'datlocale', fields ->> 'daticurules') "
	"FROM pg_database AS d, to_jsonb(d) AS fields WHERE datname = current_database()";
