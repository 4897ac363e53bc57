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

extern Json json_of_integer(int64 value);
extern Json json_of_cstrings(const List *values);

/* A copy, as a jsonb of its own. */
extern Datum json_to_datum(Json value);

#endif
