/*
 * number.h
 *		Cells for numbers, which are equal by value whatever their type.
 */
#ifndef DBT_STATE_NUMBER_H
#define DBT_STATE_NUMBER_H

#include "port/pg_bitutils.h"
#include "utils/numeric.h"

#include "diff/cell.h"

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

extern char *put_numeric(char *out, Datum numeric);

/* Keeps the first 49 digits at least, and so is never digested. */
extern char *put_truncated_numeric(char *out, Datum numeric);

/* As the shortest decimal that reads back as the same float, which is what Postgres prints. */
extern char *put_float4(char *out, float4 value);
extern char *put_float8(char *out, float8 value);

/* Many times faster, but comparable only with its own kind. */
extern char *put_float_bits(char *out, float8 value);

typedef struct Tolerance
{
	float8 fraction;
	Numeric exact_fraction;
} Tolerance;

extern Tolerance tolerance_of(float8 fraction);

/* Takes two unequal cells, each NULL or from a function above other than put_numeric. */
extern bool within_tolerance(const Tolerance *tolerance, const char *a, const char *b);

#endif
