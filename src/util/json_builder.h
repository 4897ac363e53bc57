/*
 * json_builder.h
 *		Making jsonb values.
 */
#ifndef DBT_STATE_JSON_BUILDER_H
#define DBT_STATE_JSON_BUILDER_H

#include "nodes/pg_list.h"

#include "util/json.h"

/*
 * Builds one array or object: start it zeroed, begin it, add to it, and end it.  Keys and
 * values are not copied until json_end, so they must last until then.  To nest, add what
 * another builder has ended.
 */
typedef struct JsonBuilder
{
	JsonbParseState *state;
	bool is_object;
} JsonBuilder;

extern void json_begin_object(JsonBuilder *builder);
extern void json_begin_array(JsonBuilder *builder);

/* A missing value is added as null.  Of two members with one key, the later is kept. */
extern void json_add_member(JsonBuilder *builder, const char *key, Json value);
extern void json_add_element(JsonBuilder *builder, Json value);

/* Returns a document of its own, in the current memory context. */
extern Json json_end(JsonBuilder *builder);

/* Shorthands for json_add_member.  A NULL text and a number that is not finite become null. */
extern void json_add_text(JsonBuilder *builder, const char *key, const char *value);
extern void json_add_integer(JsonBuilder *builder, const char *key, int64 value);
extern void json_add_float(JsonBuilder *builder, const char *key, float8 value);

/* Returns a copy of the object, with this member added or replaced. */
extern Json json_with_member(Json object, const char *key, Json value);

/* Copies the value into the current memory context, so that it may outlive its document. */
extern Json json_copy(Json value);

/* Returns the value as JSON text, with quotes around a string.  A missing value is "null". */
extern char *json_to_cstring(Json value);

extern Json json_of_integer(int64 value);
extern Json json_of_float(float8 value); /* missing if it is not finite */

/* Makes an array of a list of C strings. */
extern Json json_of_cstrings(const List *values);

/* Copies the value into a jsonb of its own.  A missing value becomes JSON's null. */
extern Datum json_to_datum(Json value);

#endif
