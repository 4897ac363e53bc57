/*
 * catalog_queries.h
 *		What to ask another server that may not have the extension, in plain SQL.
 *
 * Each query has one column of text.
 */
#ifndef DBT_STATE_DIFF_CATALOG_QUERIES_H
#define DBT_STATE_DIFF_CATALOG_QUERIES_H

#include "nodes/pg_list.h"

/*
 * Takes RangeVars with schemas.  The query gives a row if a policy that is not simply "true"
 * applies to what they read.
 */
extern char *restricting_policy_query(const List *relations);

/* Gives the tables that the transaction has read, and that are newer than its snapshot. */
extern const char *const rebuilt_tables_query;

/* Gives one row, which is the same on two databases that sort and fold text alike. */
extern const char *const locale_query;

#endif
