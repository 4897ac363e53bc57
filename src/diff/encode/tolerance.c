/*
 * tolerance.c
 *		How far apart two numbers may be, and still count as equal.
 */
#include "postgres.h"

#include <math.h>

#include "diff/encode/number.h"
#include "diff/encode/tolerance.h"

ToleranceTest
tolerance_test(Tolerance limits)
{
	return (ToleranceTest){limits, numeric_of_float(limits.fraction),
						   numeric_of_float(limits.absolute)};
}

static bool
floats_are_near(Tolerance limits, float8 a, float8 b)
{
	return isfinite(a) && isfinite(b) &&
		   fabs(a - b) <= Max(limits.absolute, limits.fraction * Max(fabs(a), fabs(b)));
}

static bool
numerics_are_near(const ToleranceTest *test, Datum a, Datum b)
{
	Datum larger = DirectFunctionCall2(numeric_larger, DirectFunctionCall1(numeric_abs, a),
									   DirectFunctionCall1(numeric_abs, b));
	Datum limit = DirectFunctionCall2(
		numeric_larger, NumericGetDatum(test->absolute),
		DirectFunctionCall2(numeric_mul, larger, NumericGetDatum(test->fraction)));
	Datum distance = DirectFunctionCall1(numeric_abs, DirectFunctionCall2(numeric_sub, a, b));

	return DatumGetBool(DirectFunctionCall2(numeric_le, distance, limit));
}

bool
within_tolerance(const ToleranceTest *test, const char *a, const char *b)
{
	Numeric x;
	Numeric y;

	if (cell_kind(a) == CELL_NULL || cell_kind(b) == CELL_NULL)
		return false;
	if (cell_kind(a) == CELL_BYTES)
		return floats_are_near(test->limits, float_of_cell(a), float_of_cell(b));
	x = numeric_of_cell(a);
	y = numeric_of_cell(b);
	return x && y && numerics_are_near(test, NumericGetDatum(x), NumericGetDatum(y));
}
