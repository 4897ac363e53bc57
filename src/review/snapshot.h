/*
 * snapshot.h
 *		A snapshot is compared by its current rows, because CI's has none of prod's history.
 */
#ifndef DBT_STATE_REVIEW_SNAPSHOT_H
#define DBT_STATE_REVIEW_SNAPSHOT_H

#include "access/tupdesc.h"

#include "artifact/node.h"

/* The columns that dbt adds to one side's relation, as C strings.  NIL if it is no snapshot. */
extern List *bookkeeping_columns(const DbtNode *node, TupleDesc columns);

/* SQL that is true for a current row of that relation.  NULL if it is no snapshot. */
extern char *current_rows_filter(const DbtNode *node, TupleDesc columns);

#endif
