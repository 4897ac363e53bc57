/*
 * query.h
 *		Planning and running SQL as the caller, under the caller's settings.
 */
#ifndef DBT_STATE_DIFF_QUERY_H
#define DBT_STATE_DIFF_QUERY_H

#include "executor/tuptable.h"
#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"
#include "utils/queryenvironment.h"

/* Gets each row, deformed, in a memory context that is reset after it. */
typedef void (*RowReader)(TupleTableSlot *row, void *argument);

/* Parses and analyzes one SELECT, which locks what it names.  The environment may be NULL. */
extern Query *query_analyze(const char *sql, QueryEnvironment *environment);

/* Expands the views in an analyzed query, and adds its row security. */
extern Query *query_rewrite(Query *query);

/* The RangeTblEntries of a query, with those of all its subqueries. */
extern List *query_range_entries(Query *query);

/* Does a policy that is not simply "true" apply to anything that a rewritten query reads? */
extern bool query_is_under_policy(Query *query);

/*
 * Plans a rewritten query, which cannot be used again.  The options are the planner's, such as
 * CURSOR_OPT_PARALLEL_OK.
 */
extern PlannedStmt *query_plan(Query *query, const char *sql, int options);

/* Runs a plan in the active snapshot, and passes each row to the reader. */
extern void query_execute(PlannedStmt *plan, const char *sql, QueryEnvironment *environment,
						  RowReader reader, void *argument);

/* Every node of a plan, with those of its subplans. */
extern List *plan_nodes(const PlannedStmt *plan);

/*
 * Runs a plan with a small result whose columns are all text.  Returns a list of rows, each a
 * list of C strings or NULLs.
 */
extern List *query_execute_for_texts(PlannedStmt *plan, const char *sql);

/* The same for a query whose unqualified names are all in pg_catalog. */
extern List *query_catalog(const char *sql);

#endif
