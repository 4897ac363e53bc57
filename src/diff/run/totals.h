/*
 * totals.h
 *		A column's NULLs, extremes and sum, gathered several times faster than by a query.
 */
#ifndef DBT_STATE_DIFF_TOTALS_H
#define DBT_STATE_DIFF_TOTALS_H

#include "diff/encode/number.h"
#include "util/json.h"

typedef enum TotalsKind
{
	TOTALS_OF_NULLS, /* nothing else is gathered of this type */
	TOTALS_OF_INT2,
	TOTALS_OF_INT4, /* also of a date */
	TOTALS_OF_INT8, /* and of a time or a timestamp */
	TOTALS_OF_NUMERIC,
	TOTALS_OF_FLOAT4,
	TOTALS_OF_FLOAT8
} TotalsKind;

/* It holds no pointer, and is empty if it is zeroed. */
typedef struct Totals
{
	int64 nulls;
	int64 values;
	bool is_incomplete; /* a value or the sum did not fit, so only the NULLs are right */

	/* A numeric has its fixed point, and any other type a scale of 0. */
	FixedPoint min, max, sum;
	float8 float_min, float_max, float_sum;
} Totals;

/* These take a base type. */
extern TotalsKind totals_kind_of(Oid type);

/* The value must not be NULL. */
extern void totals_add(Totals *totals, TotalsKind kind, Datum value);

extern void totals_merge(Totals *totals, const Totals *more);

/* What to_jsonb makes of min(), max() and sum(), in that order.  False if they are not known.
 */
extern bool totals_to_json(const Totals *totals, Oid type, Json values[3]);

#endif
