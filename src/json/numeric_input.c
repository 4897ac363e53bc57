/*
 * numeric_input.c
 *		A JSON number as a numeric.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "json/input.h"

/* Any number with no more digits fits an int64. */
#define MAX_INT64_DIGITS 18

static inline bool
is_digit_at(const JsonInput *input, const char *at)
{
	char byte = json_byte_at(input, at);

	return byte >= '0' && byte <= '9';
}

/* Returns the end of a run of digits, and raises unless there is at least one. */
static const char *
skip_digits(const JsonInput *input, const char *at)
{
	if (!is_digit_at(input, at))
		refuse_json_token(input, at, "a digit");
	for (; is_digit_at(input, at); at++)
		CHECK_FOR_INTERRUPTS();
	return at;
}

static const char *
skip_fraction_and_exponent(const JsonInput *input, const char *at)
{
	if (json_byte_at(input, at) == '.')
		at = skip_digits(input, at + 1);
	if (json_byte_at(input, at) == 'e' || json_byte_at(input, at) == 'E')
	{
		at++;
		if (json_byte_at(input, at) == '+' || json_byte_at(input, at) == '-')
			at++;
		at = skip_digits(input, at);
	}
	return at;
}

/* The fast path, for at most MAX_INT64_DIGITS digits. */
static Numeric
parse_integer(const char *digits, const char *end, bool is_negative)
{
	int64 value = 0;

	for (; digits < end; digits++)
		value = value * 10 + (*digits - '0');
	return int64_to_numeric(is_negative ? -value : value);
}

/* The slow path.  The caller has checked the syntax, so only the range can be at fault. */
static Numeric
parse_numeric(const JsonInput *input, const char *start, const char *end)
{
	MemoryContext caller = CurrentMemoryContext;
	char *spelling = pnstrdup(start, end - start);
	Datum number;

	PG_TRY();
	{
		number = DirectFunctionCall3(numeric_in, CStringGetDatum(spelling),
									 ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
	}
	PG_CATCH();
	{
		/* One error only takes the place of another, so this needs no subtransaction. */
		if (geterrcode() != ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE)
			PG_RE_THROW();
		MemoryContextSwitchTo(caller);
		FlushErrorState();
		refuse_json(input, start, "the number is out of the range of numeric");
	}
	PG_END_TRY();
	pfree(spelling);
	return DatumGetNumeric(number);
}

const char *
read_json_number(JsonInput *input, const char *at)
{
	bool is_negative = *at == '-';
	const char *digits = is_negative ? at + 1 : at;
	const char *integer_end = skip_digits(input, digits);
	const char *end = skip_fraction_and_exponent(input, integer_end);
	Numeric number;

	if (*digits == '0' && integer_end > digits + 1)
		refuse_json(input, digits, "the number has a leading zero");

	if (end == integer_end && end - digits <= MAX_INT64_DIGITS)
		number = parse_integer(digits, end, is_negative);
	else
		number = parse_numeric(input, at, end);
	jsonb_writer_add_number(&input->writer, number);
	pfree(number);
	return end;
}
