/*
 * named_rows.h
 *		Rows that a query can read by a name, although no catalog has it.
 */
#ifndef DBT_STATE_NAMED_ROWS_H
#define DBT_STATE_NAMED_ROWS_H

#include "utils/queryenvironment.h"
#include "utils/tuplestore.h"

/* For register_ENR.  The store may be NULL if the query is only analysed. */
static inline EphemeralNamedRelation
named_rows(const char *name, TupleDesc columns, Tuplestorestate *store, int64 row_count)
{
	EphemeralNamedRelation relation = palloc0(sizeof(EphemeralNamedRelationData));

	relation->md.name = pstrdup(name);
	relation->md.tupdesc = columns;
	relation->md.enrtype = ENR_NAMED_TUPLESTORE;
	relation->md.enrtuples = (double) row_count;
	relation->reldata = store;
	return relation;
}

#endif
