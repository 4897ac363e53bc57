/*
 * row_values.c
 *		From the values of an artifact to the columns of a row.
 */
#include "postgres.h"

#include "artifact_rows/row_values.h"

void
row_add_text(ResultRow *row, Json value)
{
	if (json_is_set(value))
		row_add_str(row, json_scalar_text(value));
	else
		row_add_null(row);
}

void
row_add_words(ResultRow *row, Json value)
{
	row_add_cstrings(row, json_words(value));
}

void
row_add_bigint(ResultRow *row, const Identity *identity, const char *field, Json value)
{
	const int max_length = 18; /* an int64 holds any number of so many digits */

	if (!json_is_set(check_json(identity, field, value, JK_NUMBER)))
		row_add_null(row);
	else if (str_find(json_scalar_text(value), '.') > max_length)
		bad_argument(errmsg("%s is too large", describe_field(identity, str_from(field))));
	else
		row_add(row, DirectFunctionCall1(numeric_int8, PointerGetDatum(value.data)));
}

void
row_add_timestamp(ResultRow *row, const Identity *identity, const char *field, Json value)
{
	if (json_is_set(value))
		row_add_time(row, (OptionalTime){true, require_timestamp(identity, field, value)});
	else
		row_add_null(row);
}
