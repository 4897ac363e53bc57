/*
 * snapshot.h
 *		A snapshot is compared by its current rows, because CI's has none of prod's history.
 */
#ifndef DBT_STATE_REVIEW_SNAPSHOT_H
#define DBT_STATE_REVIEW_SNAPSHOT_H

#include "access/tupdesc.h"

#include "artifact/node.h"

/* Each takes one side's node and columns, and gives nothing if that is no snapshot. */

/* As C strings: the columns that dbt adds, as the snapshot names them. */
extern List *bookkeeping_columns(const DbtNode *node, TupleDesc columns);

/* SQL that is true for a current row. */
extern char *current_rows_filter(const DbtNode *node, TupleDesc columns);

#endif
