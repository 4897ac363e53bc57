/*
 * tolerance.h
 *		How far apart two numbers may be, and still count as equal.
 */
#ifndef DBT_STATE_DIFF_TOLERANCE_H
#define DBT_STATE_DIFF_TOLERANCE_H

#include "utils/numeric.h"

/* Either limit is enough.  Both are 0 for exact comparison. */
typedef struct Tolerance
{
	float8 fraction; /* of the larger number */
	float8 absolute;
} Tolerance;

#define NO_TOLERANCE ((Tolerance) {0, 0})

static inline bool
tolerance_is_set(Tolerance tolerance)
{
	return tolerance.fraction > 0 || tolerance.absolute > 0;
}

/* The same limits, also as decimals. */
typedef struct ToleranceTest
{
	Tolerance limits;
	Numeric fraction;
	Numeric absolute;
} ToleranceTest;

/* Prepares the limits for within_tolerance, in the current memory context. */
extern ToleranceTest tolerance_test(Tolerance limits);

/*
 * Are two unequal cells of a column of numbers near enough?  A NULL, a NaN, an infinity and a
 * digested cell are near nothing.  May leak into the current memory context.
 */
extern bool within_tolerance(const ToleranceTest *test, const char *a, const char *b);

#endif
