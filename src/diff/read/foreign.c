/*
 * foreign.c
 *		Asking a server behind postgres_fdw more than a foreign table can.
 *
 * postgres_fdw has no call that runs SQL, and a read-only transaction cannot make a foreign
 * table over the server's catalog.  But the plan of a foreign scan carries its query as text,
 * so a copy of that plan with another text runs on the same connection, in the same remote
 * transaction, and only if the caller may run the original.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "foreign/foreign.h"
#include "nodes/makefuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "diff/read/catalog_queries.h"
#include "diff/read/foreign.h"
#include "compat.h"

/* The members of a scan's fdw_private: FdwScanPrivateIndex in postgres_fdw.c. */
enum
{
	PRIVATE_SQL,
	PRIVATE_COLUMN_NUMBERS,
	PRIVATE_FETCH_SIZE,
	PRIVATE_COUNT
};

/* Rows for each round trip. */
#define FETCH_SIZE 1000

ForeignLink *
foreign_link(const PlannedStmt *plan, const Plan *node)
{
	const ForeignScan *scan = (const ForeignScan *) node;
	const ForeignServer *server;
	ForeignLink *link;

	if (!IsA(node, ForeignScan))
		return NULL;
	server = GetForeignServer(scan->fs_server);
	if (strcmp(get_func_name(GetForeignDataWrapper(server->fdwid)->fdwhandler),
			   "postgres_fdw_handler") != 0)
		return NULL;
	if (list_length(scan->fdw_private) < PRIVATE_COUNT ||
		!IsA(list_nth(scan->fdw_private, PRIVATE_SQL), String) ||
		!IsA(list_nth(scan->fdw_private, PRIVATE_FETCH_SIZE), Integer))
		elog(ERROR, "a plan of postgres_fdw has an unknown form");
	link = palloc(sizeof(ForeignLink));
	*link = (ForeignLink){plan, scan, server->servername};
	return link;
}

/* Does one of the links go to the same server as this one, and as the same user? */
static bool
has_same_connection(const List *links, const ForeignLink *link)
{
	const List *tables = link->plan->rtable;
	ListCell *cell;

	foreach(cell, links)
	{
		const ForeignScan *other = ((ForeignLink *) lfirst(cell))->scan;

		if (other->fs_server == link->scan->fs_server &&
			foreign_scan_user(other, tables) == foreign_scan_user(link->scan, tables))
			return true;
	}
	return false;
}

List *
foreign_links(const PlannedStmt *plan)
{
	List *links = NIL;
	ListCell *cell;

	foreach(cell, plan_nodes(plan))
	{
		ForeignLink *link = foreign_link(plan, lfirst(cell));

		if (link && !has_same_connection(links, link))
			links = lappend(links, link);
	}
	return links;
}

/*
 * Makes a plan that runs the SQL on the link's connection.  It has the form of a pushed-down
 * aggregate, whose columns belong to no table.
 */
static PlannedStmt *
plan_for(const ForeignLink *link, const char *sql, TupleDesc row_type)
{
	PlannedStmt *plan = palloc(sizeof(PlannedStmt));
	ForeignScan *scan = palloc(sizeof(ForeignScan));
	List *numbers = NIL;

	*scan = *link->scan;
	scan->scan = (Scan){.plan = {.type = T_ForeignScan}};
	scan->fdw_exprs = scan->fdw_recheck_quals = scan->fdw_scan_tlist = NIL;
	scan->fsSystemCol = false;
	for (int i = 0; i < row_type->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(row_type, i);
		AttrNumber number = (AttrNumber) (i + 1);
		Const *source =
			makeNullConst(column->atttypid, column->atttypmod, column->attcollation);
		Var *output = makeVar(INDEX_VAR, number, column->atttypid, column->atttypmod,
							  column->attcollation, 0);

		scan->fdw_scan_tlist = lappend(scan->fdw_scan_tlist,
									   makeTargetEntry((Expr *) source, number, NULL, false));
		scan->scan.plan.targetlist = lappend(
			scan->scan.plan.targetlist, makeTargetEntry((Expr *) output, number, NULL, false));
		numbers = lappend_int(numbers, number);
	}
	scan->fdw_private = list_make4(makeString(pstrdup(sql)), numbers, makeInteger(FETCH_SIZE),
								   makeString(pstrdup("")));

	*plan = *link->plan;
	plan->planTree = &scan->scan.plan;
	plan->subplans = plan->rowMarks = NIL;
	plan->parallelModeNeeded = false;
	return plan;
}

void
foreign_query(const ForeignLink *link, const char *sql, TupleDesc row_type, RowReader reader,
			  void *argument)
{
	query_execute(plan_for(link, sql, row_type), sql, NULL, reader, argument);
}

List *
foreign_query_for_texts(const ForeignLink *link, const char *sql, int column_count)
{
	TupleDesc row_type = CreateTemplateTupleDesc(column_count);

	for (int i = 1; i <= column_count; i++)
		TupleDescInitEntry(row_type, (AttrNumber) i, NULL, TEXTOID, -1, 0);
	return query_execute_for_texts(plan_for(link, sql, row_type), sql);
}

/* Returns a copy of the option's value, or of the fallback if it is not set. */
static char *
option_or(const List *options, const char *name, const char *fallback)
{
	ListCell *cell;

	foreach(cell, options)
		if (strcmp(lfirst_node(DefElem, cell)->defname, name) == 0)
			return pstrdup(defGetString(lfirst(cell)));
	return pstrdup(fallback);
}

RangeVar *
remote_table_name(Oid relid)
{
	const List *options = GetForeignTable(relid)->options;

	return makeRangeVar(
		option_or(options, "schema_name", get_namespace_name(get_rel_namespace(relid))),
		option_or(options, "table_name", get_rel_name(relid)), -1);
}

char *
remote_column_name(Oid relid, const char *name)
{
	return option_or(GetForeignColumnOptions(relid, get_attnum(relid, name)), "column_name",
					 name);
}

bool
server_declares_extension(const ForeignLink *link)
{
	List *names = NIL;
	ListCell *cell;

	SplitIdentifierString(
		option_or(GetForeignServer(link->scan->fs_server)->options, "extensions", ""), ',',
		&names);
	foreach(cell, names)
		if (strcmp(lfirst(cell), "dbt_state") == 0)
			return true;
	return false;
}

bool
plan_is_under_remote_policy(const PlannedStmt *plan)
{
	ListCell *cell;

	foreach(cell, plan_nodes(plan))
	{
		const ForeignLink *link = foreign_link(plan, lfirst(cell));
		int number = -1;

		if (link == NULL)
			continue;

		/* A join or an aggregate that runs on the server is one scan, of all these tables. */
		while ((number = bms_next_member(link->scan->fs_relids, number)) >= 0)
		{
			const RangeTblEntry *table = rt_fetch(number, plan->rtable);

			if (table->rtekind == RTE_RELATION && table->relkind == RELKIND_FOREIGN_TABLE &&
				foreign_query_for_texts(
					link, restricting_policy_query(list_make1(remote_table_name(table->relid))),
					1) != NIL)
				return true;
		}
	}
	return false;
}

char *
set_remote_time_zone(const ForeignLink *link, const char *zone)
{
	char *sql = psprintf("SELECT current_setting('TimeZone'), set_config('TimeZone', %s, true)",
						 quote_literal_cstr(zone));

	return linitial(linitial(foreign_query_for_texts(link, sql, 2)));
}

/* postgres_fdw keeps one remote snapshot until the local transaction ends. */
void
require_remote_tables_in_snapshot(const ForeignLink *link)
{
	List *rebuilt = foreign_query_for_texts(link, rebuilt_tables_query, 1);

	if (rebuilt != NIL)
		ereport(
			ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg(
				"%s on server \"%s\" was rebuilt after this transaction took its snapshot there",
				(char *) linitial(linitial(rebuilt)), link->server_name),
			errhint("Run the comparison in a new transaction."));
}
