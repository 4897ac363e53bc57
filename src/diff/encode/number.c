/*
 * number.c
 *		Cells for numbers, which are equal by value whatever their type.
 */
#include "postgres.h"

#include <math.h>

#include "common/int.h"
#include "common/shortest_dec.h"
#include "utils/float.h"

#include "diff/encode/number.h"
#include "compat.h"

/* The header of a numeric on disk.  numeric.c keeps it private, but pg_upgrade freezes it. */
#define NUMERIC_FORM_MASK 0xC000
#define NUMERIC_NEGATIVE 0x4000
#define NUMERIC_SHORT 0x8000
#define NUMERIC_SPECIAL 0xC000
#define NUMERIC_NAN 0xC000
#define NUMERIC_INFINITY 0xD000
#define NUMERIC_SHORT_NEGATIVE 0x2000
#define NUMERIC_SHORT_WEIGHT_SIGN 0x0040
#define NUMERIC_SHORT_WEIGHT_MASK 0x003F
#define NUMERIC_SHORT_SCALE_MASK 0x1F80
#define NUMERIC_SHORT_SCALE_SHIFT 7
#define NUMERIC_SCALE_MASK 0x3FFF
#define NUMERIC_BASE 10000
#define NUMERIC_BASE_DIGITS 4

/* The first byte of the payload of a CELL_DECIMAL. */
typedef enum Sign
{
	SIGN_PLUS,
	SIGN_MINUS,
	SIGN_NAN,
	SIGN_PLUS_INFINITY,
	SIGN_MINUS_INFINITY
} Sign;

/* The sign and the weight come before the digits. */
#define DECIMAL_PREFIX 3

/* The most base-10000 digits that a cell holds without being digested. */
#define MAX_PLAIN_DIGITS ((MAX_PAYLOAD - DECIMAL_PREFIX) / 2)

/* The sum of digit[i] * 10000^(weight - i).  Neither end has a zero digit. */
typedef struct Decimal
{
	Sign sign;
	int weight;
	const char *digits; /* not aligned */
	int count;
} Decimal;

/* Reads the 16-bit word at this index, which need not be aligned. */
static inline uint16
load16(const char *bytes, int index)
{
	uint16 value;

	memcpy(&value, bytes + index * sizeof(value), sizeof(value));
	return value;
}

/* Takes a numeric apart.  The result points into it. */
static inline Decimal
decimal_of_bytes(Str bytes)
{
	const char *data = bytes.data;
	int words = bytes.len / (int) sizeof(uint16);
	uint16 header = load16(data, 0);

	switch (header & NUMERIC_FORM_MASK)
	{
		case NUMERIC_SHORT:
			return (Decimal){header & NUMERIC_SHORT_NEGATIVE ? SIGN_MINUS : SIGN_PLUS,
							 (header & NUMERIC_SHORT_WEIGHT_MASK) -
								 (header & NUMERIC_SHORT_WEIGHT_SIGN),
							 data + sizeof(uint16), words - 1};
		case NUMERIC_SPECIAL:
			if (header == NUMERIC_NAN)
				return (Decimal){.sign = SIGN_NAN};
			return (Decimal){.sign = header == NUMERIC_INFINITY ? SIGN_PLUS_INFINITY :
																  SIGN_MINUS_INFINITY};
		default:
			return (Decimal){header & NUMERIC_NEGATIVE ? SIGN_MINUS : SIGN_PLUS,
							 (int16) load16(data, 1), data + 2 * sizeof(uint16), words - 2};
	}
}

static inline Decimal
decimal_of(Datum numeric)
{
	return decimal_of_bytes(str_of_datum(numeric));
}

/* Is the finite number whole, with a magnitude below 2^64?  If so, this sets the magnitude. */
static inline bool
fits_integer(Decimal decimal, uint64 *magnitude)
{
	*magnitude = 0;
	if (decimal.count == 0)
		return true;
	if (decimal.count > decimal.weight + 1)
		return false;
	for (int i = 0; i <= decimal.weight; i++)
		if (pg_mul_u64_overflow(*magnitude, NUMERIC_BASE, magnitude) ||
			pg_add_u64_overflow(*magnitude, i < decimal.count ? load16(decimal.digits, i) : 0,
								magnitude))
			return false;
	return true;
}

/* Writes a 16-bit word big-endian, and returns its end. */
static inline char *
store16(char *out, uint16 value)
{
	value = pg_hton16(value);
	memcpy(out, &value, sizeof(value));
	return out + sizeof(value);
}

/* Writes the number as an integer if it is one, so that its type makes no difference. */
static inline char *
put_decimal(char *out, Decimal decimal)
{
	Size length = DECIMAL_PREFIX + decimal.count * sizeof(uint16);
	uint64 magnitude;
	char *payload;
	char *end;

	if (decimal.sign > SIGN_MINUS)
		return put_cell(out, CELL_DECIMAL, &(uint8){decimal.sign}, 1);
	if (fits_integer(decimal, &magnitude))
		return put_magnitude(out, decimal.sign == SIGN_MINUS, magnitude);

	payload = length > MAX_PAYLOAD ? palloc(length) : put_header(out, CELL_DECIMAL, length);
	payload[0] = (char) decimal.sign;
	end = store16(payload + 1, (uint16) decimal.weight);
	for (int i = 0; i < decimal.count; i++)
		end = store16(end, load16(decimal.digits, i));
	return length > MAX_PAYLOAD ? put_digested(out, CELL_DECIMAL, payload, length) : end;
}

char *
put_numeric(char *out, Datum numeric)
{
	return put_decimal(out, decimal_of(numeric));
}

char *
put_leading_digits(char *out, Datum numeric)
{
	Decimal decimal = decimal_of(numeric);

	decimal.count = Min(decimal.count, MAX_PLAIN_DIGITS);
	return put_decimal(out, decimal);
}

char *
put_leading_decimals(char *out, Datum numeric)
{
	const int kept_after_point = 36 / NUMERIC_BASE_DIGITS;
	Decimal decimal = decimal_of(numeric);

	if (decimal.weight + 1 + kept_after_point <= MAX_PLAIN_DIGITS)
		decimal.count = Min(decimal.count, MAX_PLAIN_DIGITS);
	return put_decimal(out, decimal);
}

static Datum
parse_numeric(const char *text)
{
	return DirectFunctionCall3(numeric_in, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid),
							   Int32GetDatum(-1));
}

char *
put_float4(char *out, float4 value)
{
	return put_numeric(out, parse_numeric(float_to_shortest_decimal(value)));
}

char *
put_float8(char *out, float8 value)
{
	return put_numeric(out, parse_numeric(double_to_shortest_decimal(value)));
}

char *
put_float_bits(char *out, float8 value)
{
	uint64 bits;

	if (isnan(value))
		value = get_float8_nan();
	else if (value == 0)
		value = 0; /* drops the sign of -0 */
	memcpy(&bits, &value, sizeof(bits));
	return put_word(out, CELL_BYTES, bits);
}

float8
float_of_cell(const char *cell)
{
	uint64 bits;
	float8 value;

	Assert(cell_size(cell) == 1 + sizeof(bits));
	memcpy(&bits, cell + 1, sizeof(bits));
	bits = pg_ntoh64(bits);
	memcpy(&value, &bits, sizeof(value));
	return value;
}

Numeric
numeric_of_float(float8 value)
{
	return DatumGetNumeric(parse_numeric(double_to_shortest_decimal(value)));
}

Numeric
numeric_of_cell(const char *cell)
{
	int length = cell_size(cell) - 1;
	const char *payload = cell + 1;
	uint64 magnitude = 0;
	StringInfoData text;

	Assert(cell_kind(cell) >= CELL_NEGATIVE && cell_kind(cell) <= CELL_DECIMAL);
	if (cell_kind(cell) == CELL_DECIMAL && (cell_is_digested(cell) || payload[0] > SIGN_MINUS))
		return NULL;
	initStringInfo(&text);
	if (cell_kind(cell) == CELL_DECIMAL)
	{
		appendStringInfoString(&text, payload[0] == SIGN_MINUS ? "-0." : "0.");
		for (int i = 0; i < (length - DECIMAL_PREFIX) / 2; i++)
			appendStringInfo(&text, "%04d", pg_ntoh16(load16(payload + DECIMAL_PREFIX, i)));

		/* Zeros at the end count towards the scale, which has a limit. */
		while (text.data[text.len - 1] == '0')
			text.len--;
		appendStringInfo(&text, "e%d",
						 ((int16) pg_ntoh16(load16(payload + 1, 0)) + 1) * NUMERIC_BASE_DIGITS);
	}
	else
	{
		for (int i = 0; i < length; i++)
			magnitude = magnitude << BITS_PER_BYTE | (uint8) payload[i];
		appendStringInfo(&text, "%s" UINT64_FORMAT, cell_kind(cell) == CELL_NEGATIVE ? "-" : "",
						 magnitude);
	}
	return DatumGetNumeric(parse_numeric(text.data));
}

bool
fixed_point_of_numeric(Datum numeric, FixedPoint *result)
{
	static const int64 powers[] = {1, INT64CONST(10000), INT64CONST(100000000),
								   INT64CONST(1000000000000), INT64CONST(10000000000000000)};
	const int width = FIXED_DECIMALS / NUMERIC_BASE_DIGITS;
	Str bytes = str_of_datum(numeric);
	uint16 header = load16(bytes.data, 0);
	Decimal decimal = decimal_of_bytes(bytes);
	int64 parts[2] = {0, 0}; /* after the point, and before it */

	result->shown_decimals =
		(header & NUMERIC_FORM_MASK) == NUMERIC_SHORT ?
			(header & NUMERIC_SHORT_SCALE_MASK) >> NUMERIC_SHORT_SCALE_SHIFT :
			header & NUMERIC_SCALE_MASK;
	if (decimal.sign > SIGN_MINUS || decimal.weight >= width ||
		result->shown_decimals > FIXED_DECIMALS ||
		(decimal.count > 0 && decimal.count - 1 - decimal.weight > width))
		return false;
	for (int i = 0; i < decimal.count; i++)
	{
		int place = width + decimal.weight - i;

		parts[place / width] += load16(decimal.digits, i) * powers[place % width];
	}
	result->units = (int128) parts[1] * powers[width] + parts[0];
	if (decimal.sign == SIGN_MINUS)
		result->units = -result->units;
	return true;
}

char *
print_fixed_point(FixedPoint value, int decimals)
{
	char text[64];
	char *start = text + sizeof(text);
	uint128 rest = value.units < 0 ? -(uint128) value.units : (uint128) value.units;

	*--start = '\0';
	for (int place = -decimals; place <= 0 || rest > 0; place++, rest /= 10)
	{
		if (place == 0 && value.shown_decimals > 0)
			*--start = '.';
		if (place >= -value.shown_decimals)
			*--start = (char) ('0' + rest % 10);
	}
	return psprintf("%s%s", value.units < 0 ? "-" : "", start);
}
