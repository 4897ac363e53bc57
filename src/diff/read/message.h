/*
 * message.h
 *		Reading and writing the JSON that the servers of one comparison exchange.
 */
#ifndef DBT_STATE_DIFF_MESSAGE_H
#define DBT_STATE_DIFF_MESSAGE_H

#include "diff/read/span.h"
#include "util/json_builder.h"

/* Anyone can call the functions that take a message, so these raise for a member that is wrong.
 */
extern Json message_member(Json message, const char *name, JsonKinds kinds);
extern int64 message_integer(Json message, const char *name, int64 least, int64 greatest);
extern void message_integers(Json message, const char *name, int64 *values, int count);
extern float8 message_float(Json message, const char *name);

/* NULL, or NIL, for null. */
extern char *message_text(Json message, const char *name);
extern List *message_names(Json message, const char *name);
extern Span message_span(Json message);

extern void message_add_text(JsonBuilder *message, const char *name, const char *text);
extern void message_add_float(JsonBuilder *message, const char *name, float8 value);
extern void message_add_integers(JsonBuilder *message, const char *name, const int64 *values,
								 int count);
extern void message_add_span(JsonBuilder *message, Span span);

/* As a constant in SQL. */
extern char *message_literal(Json message);

#endif
