/*
 * number.h
 *		Cells for numbers, which are equal by value whatever their type.
 */
#ifndef DBT_STATE_NUMBER_H
#define DBT_STATE_NUMBER_H

#include "port/pg_bitutils.h"
#include "utils/numeric.h"

#include "diff/encode/cell.h"

/* Writes a whole number, big-endian and without its leading zero bytes. */
static inline char *
put_magnitude(char *out, bool is_negative, uint64 magnitude)
{
	int length = magnitude == 0 ? 0 : pg_leftmost_one_pos64(magnitude) / BITS_PER_BYTE + 1;
	uint64 leading = length == 0 ? 0 : pg_hton64(magnitude << (64 - length * BITS_PER_BYTE));

	out = put_header(out, is_negative ? CELL_NEGATIVE : CELL_NATURAL, length);
	memcpy(out, &leading, sizeof(leading));
	return out + length;
}

static inline char *
put_integer(char *out, int64 value)
{
	return put_magnitude(out, value < 0, value < 0 ? -(uint64) value : (uint64) value);
}

/* A whole number gets the same cell as an integer does, and trailing zeros do not count. */
extern char *put_numeric(char *out, Datum numeric);

/* For a relative tolerance.  It keeps at least the first 49 digits, and is never digested. */
extern char *put_leading_digits(char *out, Datum numeric);

/*
 * For an absolute tolerance.  It keeps at least 36 places after the point.  A number too large
 * for that keeps all its digits, and may be digested.
 */
extern char *put_leading_decimals(char *out, Datum numeric);

/* As the shortest decimal that reads back as the same float, which is what Postgres prints. */
extern char *put_float4(char *out, float4 value);
extern char *put_float8(char *out, float8 value);

/* Many times faster than those, but its cells are comparable only with each other. */
extern char *put_float_bits(char *out, float8 value);

/*
 * Reads back a cell of kind DECIMAL, NATURAL or NEGATIVE.  NULL if it is digested, NaN or
 * infinite.
 */
extern Numeric numeric_of_cell(const char *cell);

/* Reads back a cell from put_float_bits. */
extern float8 float_of_cell(const char *cell);

/* The decimal that the float prints as. */
extern Numeric numeric_of_float(float8 value);

/* A number as a count of units, which for a numeric are 10 ^ -FIXED_DECIMALS each. */
typedef struct FixedPoint
{
	int128 units;
	int shown_decimals;
} FixedPoint;

#define FIXED_DECIMALS 16

/* False if it is not finite, or has more than 16 digits on either side of the point. */
extern bool fixed_point_of_numeric(Datum numeric, FixedPoint *result);

/* As Postgres prints a numeric.  Each unit is 10 ^ -decimals. */
extern char *print_fixed_point(FixedPoint value, int decimals);

#endif
