/*
 * collation.c
 *		Refusing to sort another server's text by this database's rules.
 *
 * A foreign table's column has the default collation of the database that it is declared in.
 * Under "C", ORDER BY name and ORDER BY name COLLATE "C" would seem to be the same.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "foreign/foreign.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "diff/read/catalog_queries.h"
#include "diff/read/foreign.h"
#include "preview/collation.h"
#include "util/errors.h"
#include "util/spelling.h"

/* A default collation is deterministic, so these see only bytes. */
static const char *const bytewise_operators[] = {"=", "<>", "||", "~~", "!~~", NULL};

static bool
sorts_by_default_collation(const List *clauses, List *outputs)
{
	ListCell *cell;

	foreach(cell, clauses)
		if (exprCollation(get_sortgroupclause_expr(lfirst(cell), outputs)) ==
			DEFAULT_COLLATION_OID)
			return true;
	return false;
}

static bool
query_sorts_text(Query *query)
{
	ListCell *cell;

	foreach(cell, query->windowClause)
		if (sorts_by_default_collation(lfirst_node(WindowClause, cell)->orderClause,
									   query->targetList))
			return true;
	return sorts_by_default_collation(query->sortClause, query->targetList);
}

static bool
is_bytewise(const Node *node)
{
	Oid operator_id = InvalidOid;

	if (IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, NullIfExpr))
		operator_id = ((const OpExpr *) node)->opno;
	else if (IsA(node, ScalarArrayOpExpr))
		operator_id = ((const ScalarArrayOpExpr *) node)->opno;
	return OidIsValid(operator_id) &&
		   choice_index(bytewise_operators, str_from(get_opname(operator_id))) != NOT_FOUND;
}

/* The tree walker of uses_default_collation. */
static bool
find_default_collation(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_sorts_text((Query *) node) ||
			   query_tree_walker((Query *) node, find_default_collation, context, 0);
	if (IsA(node, Aggref) &&
		sorts_by_default_collation(((Aggref *) node)->aggorder, ((Aggref *) node)->args))
		return true;
	if (IsA(node, RowCompareExpr) &&
		list_member_oid(((RowCompareExpr *) node)->inputcollids, DEFAULT_COLLATION_OID))
		return true;
	return (exprInputCollation(node) == DEFAULT_COLLATION_OID && !is_bytewise(node)) ||
		   expression_tree_walker(node, find_default_collation, context);
}

bool
uses_default_collation(Query *query)
{
	return find_default_collation((Node *) query, NULL);
}

void
require_same_collation(Oid *server, const PlannedStmt *plan, bool uses_collation)
{
	ListCell *cell;

	foreach(cell, foreign_links(plan))
	{
		const ForeignLink *link = lfirst(cell);

		if (strcmp(linitial(linitial(foreign_query_for_texts(link, locale_query, 1))),
				   linitial(linitial(query_catalog(locale_query)))) != 0)
			*server = link->scan->fs_server;
	}
	if (OidIsValid(*server) && uses_collation)
		bad_argument(errmsg("it may sort or fold text, and server \"%s\" has another locale "
							"than this database",
							GetForeignServer(*server)->servername),
					 errhint("Preview it on that server, or in a database with its locale."));
}
