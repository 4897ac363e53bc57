/*
 * totals.c
 *		A column's NULLs, extremes and sum, gathered several times faster than by a query.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/fmgrprotos.h"
#include "utils/json.h"

#include "diff/run/totals.h"
#include "util/json_builder.h"

TotalsKind
totals_kind_of(Oid type)
{
	switch (type)
	{
		case INT2OID:
			return TOTALS_OF_INT2;
		case INT4OID:
		case DATEOID:
			return TOTALS_OF_INT4;
		case INT8OID:
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return TOTALS_OF_INT8;
		case NUMERICOID:
			return TOTALS_OF_NUMERIC;
		case FLOAT4OID:
			return TOTALS_OF_FLOAT4;
		case FLOAT8OID:
			return TOTALS_OF_FLOAT8;
		default:
			return TOTALS_OF_NULLS;
	}
}

static inline void
add_exact(Totals *totals, FixedPoint min, FixedPoint max, FixedPoint sum)
{
	if (totals->values == 0 || min.units <= totals->min.units)
		totals->min = min;
	if (totals->values == 0 || max.units >= totals->max.units)
		totals->max = max;
	totals->is_incomplete |=
		__builtin_add_overflow(totals->sum.units, sum.units, &totals->sum.units);
	totals->sum.shown_decimals = Max(totals->sum.shown_decimals, sum.shown_decimals);
}

static inline void
add_floats(Totals *totals, float8 min, float8 max, float8 sum)
{
	if (totals->values == 0 || min <= totals->float_min)
		totals->float_min = min;
	if (totals->values == 0 || max >= totals->float_max)
		totals->float_max = max;
	totals->float_sum += sum;
}

void
totals_add(Totals *totals, TotalsKind kind, Datum value)
{
	FixedPoint exact = {0};
	float8 real;

	switch (kind)
	{
		case TOTALS_OF_NULLS:
			return;
		case TOTALS_OF_INT2:
			exact.units = DatumGetInt16(value);
			break;
		case TOTALS_OF_INT4:
			exact.units = DatumGetInt32(value);
			break;
		case TOTALS_OF_INT8:
			exact.units = DatumGetInt64(value);
			break;
		case TOTALS_OF_NUMERIC:
			totals->is_incomplete |= !fixed_point_of_numeric(value, &exact);
			break;
		case TOTALS_OF_FLOAT4:
		case TOTALS_OF_FLOAT8:
			real = kind == TOTALS_OF_FLOAT4 ? DatumGetFloat4(value) : DatumGetFloat8(value);
			add_floats(totals, real, real, real);
			totals->values++;
			return;
	}
	add_exact(totals, exact, exact, exact);
	totals->values++;
}

void
totals_merge(Totals *totals, const Totals *more)
{
	totals->nulls += more->nulls;
	totals->is_incomplete |= more->is_incomplete;
	if (more->values == 0)
		return;
	add_exact(totals, more->min, more->max, more->sum);
	add_floats(totals, more->float_min, more->float_max, more->float_sum);
	totals->values += more->values;
}

static Json
json_of_printed(Datum text)
{
	return json_parse(DatumGetCString(text));
}

static Json
json_of_exact(FixedPoint value, Oid type)
{
	if (type == DATEOID)
		return json_of_str(
			str_from(JsonEncodeDateTime(NULL, Int32GetDatum((int32) value.units), type, NULL)));
	if (type == TIMEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		return json_of_str(
			str_from(JsonEncodeDateTime(NULL, Int64GetDatum((int64) value.units), type, NULL)));
	return json_parse(print_fixed_point(value, type == NUMERICOID ? FIXED_DECIMALS : 0));
}

static Json
json_of_extreme(float8 value, Oid type)
{
	return json_of_printed(type == FLOAT4OID ?
							   DirectFunctionCall1(float4out, Float4GetDatum((float4) value)) :
							   DirectFunctionCall1(float8out, Float8GetDatum(value)));
}

bool
totals_to_json(const Totals *totals, Oid type, Json values[3])
{
	TotalsKind kind = totals_kind_of(type);

	/* A NaN or an infinity has made the sum one too. */
	if (kind == TOTALS_OF_NULLS || totals->is_incomplete || !isfinite(totals->float_sum))
		return false;
	if (totals->values == 0)
		values[0] = values[1] = values[2] = json_parse("null");
	else if (kind == TOTALS_OF_FLOAT4 || kind == TOTALS_OF_FLOAT8)
	{
		values[0] = json_of_extreme(totals->float_min, type);
		values[1] = json_of_extreme(totals->float_max, type);
		values[2] = json_of_extreme(totals->float_sum, FLOAT8OID);
	}
	else
	{
		values[0] = json_of_exact(totals->min, type);
		values[1] = json_of_exact(totals->max, type);
		values[2] = json_of_exact(totals->sum, type == NUMERICOID ? type : INT8OID);
	}
	return true;
}
