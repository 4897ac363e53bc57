/*
 * foreign.h
 *		Asking a server behind postgres_fdw more than a foreign table can.
 */
#ifndef DBT_STATE_DIFF_FOREIGN_H
#define DBT_STATE_DIFF_FOREIGN_H

#include "diff/read/query.h"

/* A foreign scan in a plan, whose connection and privileges other SQL can borrow. */
typedef struct ForeignLink
{
	const PlannedStmt *plan;
	const ForeignScan *scan;
	const char *server_name;
} ForeignLink;

/* NULL unless the node is a scan by postgres_fdw. */
extern ForeignLink *foreign_link(const PlannedStmt *plan, const Plan *node);

/* One link for each connection of postgres_fdw that the plan would use. */
extern List *foreign_links(const PlannedStmt *plan);

/*
 * Runs SQL on the link's server, in the transaction that postgres_fdw has there, and with
 * pg_catalog as the search_path.  Its columns are read as those of row_type.
 */
extern void foreign_query(const ForeignLink *link, const char *sql, TupleDesc row_type,
						  RowReader reader, void *argument);

/* The same for a small result, as query_execute_for_texts gives it. */
extern List *foreign_query_for_texts(const ForeignLink *link, const char *sql,
									 int column_count);

/* What a foreign table and its columns are called on its server. */
extern RangeVar *remote_table_name(Oid relid);
extern char *remote_column_name(Oid relid, const char *name);

/* Does the server's "extensions" option name dbt_state? */
extern bool server_declares_extension(const ForeignLink *link);

/*
 * May row security on another server keep rows from this plan?  It asks the server of each
 * foreign table that the plan reads.
 */
extern bool plan_is_under_remote_policy(const PlannedStmt *plan);

/* Sets the zone for the rest of the remote transaction, and returns the one that it had. */
extern char *set_remote_time_zone(const ForeignLink *link, const char *zone);

/*
 * Raises a serialization failure if the server has read a table that is newer than its
 * snapshot.
 */
extern void require_remote_tables_in_snapshot(const ForeignLink *link);

#endif
