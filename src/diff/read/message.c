/*
 * message.c
 *		Reading and writing the JSON that the servers of one comparison exchange.
 */
#include "postgres.h"

#include "diff/encode/number.h"
#include "diff/read/message.h"

pg_noreturn static void
refuse_member(const char *name)
{
	bad_argument(errmsg("\"%s\" is missing or wrong in a message between servers", name),
				 errhint("All servers need the same version of dbt_state."));
}

Json
message_member(Json message, const char *name, JsonKinds kinds)
{
	Json member = json_get(message, name);

	if ((member.kind & kinds) == 0)
		refuse_member(name);
	return member;
}

static int64
integer_of(Json number)
{
	return DatumGetInt64(DirectFunctionCall1(numeric_int8, PointerGetDatum(number.data)));
}

int64
message_integer(Json message, const char *name, int64 least, int64 greatest)
{
	int64 value = integer_of(message_member(message, name, JK_NUMBER));

	if (value < least || value > greatest)
		refuse_member(name);
	return value;
}

void
message_integers(Json message, const char *name, int64 *values, int count)
{
	Json array = message_member(message, name, JK_ARRAY);

	if (json_size(array) != count)
		refuse_member(name);
	foreach_json(element, array)
	{
		if (element.value.kind != JK_NUMBER)
			refuse_member(name);
		values[element.index] = integer_of(element.value);
	}
}

float8
message_float(Json message, const char *name)
{
	return DatumGetFloat8(DirectFunctionCall1(
		numeric_float8, PointerGetDatum(message_member(message, name, JK_NUMBER).data)));
}

char *
message_text(Json message, const char *name)
{
	Json text = message_member(message, name, JK_STRING | JK_NULL);

	return json_is_set(text) ? str_to_cstring(json_str(text)) : NULL;
}

List *
message_names(Json message, const char *name)
{
	Json names = message_member(message, name, JK_ARRAY | JK_NULL);

	if (json_size(names) > MaxTupleAttributeNumber)
		refuse_member(name);
	return json_words(names);
}

static OptionalTime
message_time(Json message, const char *name)
{
	if (json_get(message, name).kind == JK_NULL)
		return (OptionalTime){0};
	return (OptionalTime){true, message_integer(message, name, DT_NOBEGIN, DT_NOEND)};
}

Span
message_span(Json message)
{
	return (Span){message_time(message, "since"), message_time(message, "until")};
}

void
message_add_text(JsonBuilder *message, const char *name, const char *text)
{
	json_add_member(message, name, text ? json_of_str(str_from(text)) : MISSING_JSON);
}

void
message_add_float(JsonBuilder *message, const char *name, float8 value)
{
	Numeric number = numeric_of_float(value);

	json_add_member(message, name,
					(Json){(const char *) number, (int) VARSIZE(number), JK_NUMBER});
}

void
message_add_integers(JsonBuilder *message, const char *name, const int64 *values, int count)
{
	JsonBuilder array = {0};

	json_begin_array(&array);
	for (int i = 0; i < count; i++)
		json_add_element(&array, json_of_integer(values[i]));
	json_add_member(message, name, json_end(&array));
}

void
message_add_span(JsonBuilder *message, Span span)
{
	json_add_member(message, "since",
					span.start.is_set ? json_of_integer(span.start.value) : MISSING_JSON);
	json_add_member(message, "until",
					span.end.is_set ? json_of_integer(span.end.value) : MISSING_JSON);
}

char *
message_literal(Json message)
{
	Datum text = DirectFunctionCall1(jsonb_out, json_to_datum(message));

	return psprintf("%s::pg_catalog.jsonb", quote_literal_cstr(DatumGetCString(text)));
}
