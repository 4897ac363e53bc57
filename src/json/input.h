/*
 * input.h
 *		A JSON file that is being read, and the scalars in it.
 *
 * Each read_ function takes the position of a value's first byte, adds the value to the writer,
 * and returns the position after it.  The text is not terminated.
 */
#ifndef DBT_STATE_JSON_INPUT_H
#define DBT_STATE_JSON_INPUT_H

#include "json/writer.h"

typedef struct JsonInput
{
	const char *start; /* after any byte order mark */
	const char *end;
	bool needs_conversion; /* from UTF-8 to the database's encoding */
	Oid conversion;		   /* invalid if Postgres has none */
	JsonbWriter writer;
} JsonInput;

/*
 * Raises the problem, with the line and column of the position.  The problem must not quote the
 * file.
 */
pg_noreturn extern void refuse_json(const JsonInput *input, const char *at,
									const char *problem);

/*
 * As refuse_json, where something else was expected.  It says so if the file ends there, or is
 * not UTF-8.
 */
pg_noreturn extern void refuse_json_token(const JsonInput *input, const char *at,
										  const char *expected);

extern const char *read_json_string(JsonInput *input, const char *at);
extern const char *read_json_number(JsonInput *input, const char *at);

/* The byte at a position, or zero at the end.  JSON allows a zero byte nowhere. */
static inline char
json_byte_at(const JsonInput *input, const char *at)
{
	if (unlikely(at >= input->end))
		return '\0';
	return *at;
}

#endif
