/*
 * message.h
 *		Reading and writing the JSON that the servers of one comparison exchange.
 */
#ifndef DBT_STATE_DIFF_MESSAGE_H
#define DBT_STATE_DIFF_MESSAGE_H

#include "diff/read/span.h"
#include "util/json_builder.h"

/*
 * Each reads one member of a message.  Anyone can call the functions that take a message, so
 * these raise if the member is missing, has another kind or is out of range.
 */
extern Json message_member(Json message, const char *name, JsonKinds kinds);
extern int64 message_integer(Json message, const char *name, int64 least, int64 greatest);
extern void message_integers(Json message, const char *name, int64 *values, int count);
extern float8 message_float(Json message, const char *name);

/* The same for members that may be null, which gives NULL, NIL or an open end. */
extern char *message_text(Json message, const char *name);
extern List *message_names(Json message, const char *name);
extern Span message_span(Json message);

/* Each adds what its counterpart above reads, to an object that is being built. */
extern void message_add_text(JsonBuilder *message, const char *name, const char *text);
extern void message_add_float(JsonBuilder *message, const char *name, float8 value);
extern void message_add_integers(JsonBuilder *message, const char *name, const int64 *values,
								 int count);
extern void message_add_span(JsonBuilder *message, Span span);

/* As a constant in SQL. */
extern char *message_literal(Json message);

#endif
