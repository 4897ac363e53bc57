/*
 * query.h
 *		Running the queries that read the relations, as the caller.
 */
#ifndef DBT_STATE_QUERY_H
#define DBT_STATE_QUERY_H

#include "executor/tuptable.h"
#include "nodes/plannodes.h"

typedef struct Statement
{
	const char *sql;
	Oid relid; /* what its FROM clause must turn out to name */
	bool is_serial;
} Statement;

/* Gets each row, deformed, in a memory context that is reset after it. */
typedef void (*RowReader)(TupleTableSlot *row, void *argument);

/* Runs in the active snapshot. */
extern void query_run(Statement statement, RowReader reader, void *argument);

/* Locks all that the statement reads. */
extern PlannedStmt *query_plan(Statement statement);

/* Would the statement call a function that is neither built in nor the extension's? */
extern bool query_is_captured(Statement statement);

/* Does a row security policy that is not simply "true" apply to anything that it reads? */
extern bool query_is_under_policy(Statement statement);

extern bool scans_foreign_table(const Plan *plan);

#endif
