/*
 * json_builder.h
 *		Making jsonb values.
 */
#ifndef DBT_STATE_JSON_BUILDER_H
#define DBT_STATE_JSON_BUILDER_H

#include "nodes/pg_list.h"

#include "util/json.h"

/* One array or object.  Start it zeroed.  What is added must last until json_end. */
typedef struct JsonBuilder
{
	JsonbParseState *state;
	bool is_object;
} JsonBuilder;

extern void json_begin_object(JsonBuilder *builder);
extern void json_begin_array(JsonBuilder *builder);

/* A missing value is added as null. */
extern void json_add_member(JsonBuilder *builder, const char *key, Json value);
extern void json_add_element(JsonBuilder *builder, Json value);
extern Json json_end(JsonBuilder *builder);

/* Shorthands for json_add_member.  A NULL text and a number that is not finite become null. */
extern void json_add_text(JsonBuilder *builder, const char *key, const char *value);
extern void json_add_integer(JsonBuilder *builder, const char *key, int64 value);
extern void json_add_float(JsonBuilder *builder, const char *key, float8 value);

/* A copy of the object, with this member added or replaced. */
extern Json json_with_member(Json object, const char *key, Json value);

/* A copy in the current memory context. */
extern Json json_copy(Json value);

/* As JSON spells it.  A missing value is null. */
extern char *json_to_cstring(Json value);

extern Json json_of_integer(int64 value);
extern Json json_of_float(float8 value); /* missing if it is not finite */
extern Json json_of_cstrings(const List *values);

/* A copy, as a jsonb of its own. */
extern Datum json_to_datum(Json value);

#endif
