/*
 * json_builder.c
 *		Making jsonb values.
 */
#include "postgres.h"

#include <math.h>

#include "utils/numeric.h"

#include "util/json_builder.h"
#include "compat.h"

/* Postgres's own view of the same bytes.  A missing value becomes null. */
static JsonbValue
jsonb_value_of(Json value)
{
	char *data = unconstify(char *, value.data);

	switch (value.kind)
	{
		case JK_STRING:
			return (JsonbValue){jbvString, {.string = {value.len, data}}};
		case JK_NUMBER:
			return (JsonbValue){jbvNumeric, {.numeric = (Numeric) data}};
		case JK_FALSE:
		case JK_TRUE:
			return (JsonbValue){jbvBool, {.boolean = value.kind == JK_TRUE}};
		case JK_ARRAY:
		case JK_OBJECT:
			return (JsonbValue){jbvBinary, {.binary = {value.len, (JsonbContainer *) data}}};
		default:
			return (JsonbValue){.type = jbvNull};
	}
}

static void
push(JsonBuilder *builder, JsonbIteratorToken token, Json value)
{
	JsonbValue converted = jsonb_value_of(value);

	CHECK_FOR_INTERRUPTS();
	pushJsonbValue(&builder->state, token, &converted);
}

void
json_begin_object(JsonBuilder *builder)
{
	builder->is_object = true;
	pushJsonbValue(&builder->state, WJB_BEGIN_OBJECT, NULL);
}

void
json_begin_array(JsonBuilder *builder)
{
	pushJsonbValue(&builder->state, WJB_BEGIN_ARRAY, NULL);
}

void
json_add_member(JsonBuilder *builder, const char *key, Json value)
{
	push(builder, WJB_KEY, json_of_str(str_from(key)));
	push(builder, WJB_VALUE, value);
}

void
json_add_element(JsonBuilder *builder, Json value)
{
	push(builder, WJB_ELEM, value);
}

Json
json_end(JsonBuilder *builder)
{
	return json_root(JsonbValueToJsonb(pushJsonbValue(
		&builder->state, builder->is_object ? WJB_END_OBJECT : WJB_END_ARRAY, NULL)));
}

void
json_add_text(JsonBuilder *builder, const char *key, const char *value)
{
	json_add_member(builder, key, value ? json_of_str(str_from(value)) : MISSING_JSON);
}

void
json_add_integer(JsonBuilder *builder, const char *key, int64 value)
{
	json_add_member(builder, key, json_of_integer(value));
}

void
json_add_float(JsonBuilder *builder, const char *key, float8 value)
{
	json_add_member(builder, key, json_of_float(value));
}

Json
json_with_member(Json object, const char *key, Json value)
{
	JsonBuilder copy = {0};

	json_begin_object(&copy);
	foreach_json(member, object)
		if (!str_is(member.key, key))
			json_add_member(&copy, str_to_cstring(member.key), member.value);
	json_add_member(&copy, key, value);
	return json_end(&copy);
}

Json
json_copy(Json value)
{
	value.data = memcpy(palloc(value.len), value.data, value.len);
	return value;
}

char *
json_to_cstring(Json value)
{
	Jsonb *document = DatumGetJsonbP(json_to_datum(value));
	char *text = JsonbToCString(NULL, &document->root, 0);

	pfree(document);
	return text;
}

Json
json_of_integer(int64 value)
{
	Numeric number = int64_to_numeric(value);

	return (Json){(const char *) number, (int) VARSIZE(number), JK_NUMBER};
}

Json
json_of_float(float8 value)
{
	Numeric number;

	if (!isfinite(value))
		return MISSING_JSON;
	number = DatumGetNumeric(DirectFunctionCall1(float8_numeric, Float8GetDatum(value)));
	return (Json){(const char *) number, (int) VARSIZE(number), JK_NUMBER};
}

Json
json_of_cstrings(const List *values)
{
	JsonBuilder array = {0};
	ListCell *cell;

	json_begin_array(&array);
	foreach(cell, values)
		json_add_element(&array, json_of_str(str_from(lfirst(cell))));
	return json_end(&array);
}

Datum
json_to_datum(Json value)
{
	JsonbValue converted = jsonb_value_of(value);

	return JsonbPGetDatum(JsonbValueToJsonb(&converted));
}
