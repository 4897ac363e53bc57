/*
 * relayed.h
 *		On the engine: reading a side whose rows are in the warehouse.
 */
#ifndef DBT_STATE_DIFF_RELAYED_H
#define DBT_STATE_DIFF_RELAYED_H

#include "diff/read/query.h"

/* Runs a SELECT in the warehouse, and reads its columns as those of row_type. */
extern void relayed_query(const char *sql, TupleDesc row_type, RowReader reader,
						  void *argument);

/* The same for a small result with one column of text.  Returns C strings. */
extern List *relayed_texts(const char *sql);

/*
 * Takes the OIDs of relations in the mirror.  It locks them in the warehouse, under a new
 * snapshot that shows them whole.  Raises if their columns are no longer the mirror's.
 */
extern void begin_relayed_snapshot(const List *relids);

/* Raises a serialization failure if a table that was read is newer than that snapshot. */
extern void require_relayed_tables_in_snapshot(void);

/* Does a policy of the warehouse apply to what a query reads?  It was analyzed on the mirror.
 */
extern bool is_under_relayed_policy(Query *query);

#endif
