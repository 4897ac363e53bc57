/*
 * collation.h
 *		Refusing to sort another server's text by this database's rules.
 *
 * Private to this folder.
 */
#ifndef DBT_STATE_PREVIEW_COLLATION_H
#define DBT_STATE_PREVIEW_COLLATION_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

/* May the database's locale decide what a rewritten query gives? */
extern bool uses_default_collation(Query *query);

/*
 * Sets "server" if the plan reads a foreign server whose database has another locale.  Raises
 * if it is then set, by this call or an earlier one, and the plan's query uses the collation.
 */
extern void require_same_collation(Oid *server, const PlannedStmt *plan, bool uses_collation);

#endif
