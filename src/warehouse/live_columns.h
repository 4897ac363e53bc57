/*
 * live_columns.h
 *		The columns that a relation has now.
 */
#ifndef DBT_STATE_LIVE_COLUMNS_H
#define DBT_STATE_LIVE_COLUMNS_H

#include "access/attnum.h"
#include "nodes/pg_list.h"

typedef struct LiveColumn
{
	AttrNumber number;
	const char *name;
} LiveColumn;

/*
 * Lists the LiveColumns in their order, or NIL if there is no such relation.  It takes no lock,
 * so it never waits for a build.
 */
extern List *live_columns(Oid relid);

#endif
