/*
 * held_in_warehouse.h
 *		On the engine: running a model's SELECT in the warehouse, and leaving its rows there.
 *
 * Private to this folder.
 */
#ifndef DBT_STATE_PREVIEW_HELD_IN_WAREHOUSE_H
#define DBT_STATE_PREVIEW_HELD_IN_WAREHOUSE_H

#include "nodes/parsenodes.h"

#include "preview/held.h"

/*
 * Fills in the result's count, digests and row security.  If it has a name, later SQL can read
 * its rows by that.  The query is that of the SQL on the mirror, with a contract's casts.
 */
extern void hold_in_warehouse(HeldResult *held, const char *sql, Query *query);

#endif
