/*
 * call.h
 *		The arguments and result rows of a SQL-callable function.
 *
 * The functions that answer a question are not STRICT, because a NULL argument must not turn
 * into "no rows".  So they read their arguments through these helpers.  A position counts
 * from 0, and a name is the argument's name in SQL, for errors.
 */
#ifndef DBT_STATE_CALL_H
#define DBT_STATE_CALL_H

#include "nodes/pg_list.h"

#include "util/spelling.h"
#include "util/json.h"
#include "compat.h"

/* Declares a function that SQL can call. */
#define SQL_FUNCTION(name) \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS); \
	PG_FUNCTION_INFO_V1(name)

/* A text[] argument or result. */
typedef struct StrArray
{
	Str *items;
	int count;
} StrArray;

/* Makes an array that points to the C strings in a list.  Returns NULL for an empty list. */
extern const StrArray *str_array_of(const List *names);

/* A timestamptz that may be NULL. */
typedef struct OptionalTime
{
	bool is_set;
	TimestampTz value;
} OptionalTime;

/*
 * Raises, and asks for ALTER EXTENSION UPDATE, if the function is declared with fewer
 * arguments.  One that has gained an argument since a release calls this before it reads any.
 */
extern void require_declared_arguments(FunctionCallInfo fcinfo, int count);

/* Raises if the argument is NULL. */
extern void require_argument(FunctionCallInfo fcinfo, int position, const char *name);

/* These return NULL for a NULL argument.  optional_words raises for a NULL element. */
extern const Jsonb *optional_jsonb(FunctionCallInfo fcinfo, int position);
extern const char *optional_text(FunctionCallInfo fcinfo, int position);
extern const StrArray *optional_words(FunctionCallInfo fcinfo, int position, const char *name);

extern OptionalTime optional_time(FunctionCallInfo fcinfo, int position);

/* Reads a bigint, and raises if it is negative. */
extern int64 optional_count(FunctionCallInfo fcinfo, int position, const char *name,
							int64 if_null);

/* These raise for NULL.  choice_argument returns an index, as require_choice does. */
extern bool bool_argument(FunctionCallInfo fcinfo, int position, const char *name);
extern int choice_argument(FunctionCallInfo fcinfo, int position, const char *name,
						   Choices choices);

#define MAX_RESULT_COLUMNS 32

/* A result row, filled in from left to right.  Start it with a count of 0. */
typedef struct ResultRow
{
	Datum values[MAX_RESULT_COLUMNS];
	bool nulls[MAX_RESULT_COLUMNS];
	int count;
} ResultRow;

extern void row_add(ResultRow *row, Datum value);
extern void row_add_null(ResultRow *row);
extern void row_add_str(ResultRow *row, Str value);

/* These add SQL's NULL for a NULL pointer, a missing value and a time that is not set. */
extern void row_add_cstring(ResultRow *row, const char *value);
extern void row_add_json(ResultRow *row, Json value);
extern void row_add_time(ResultRow *row, OptionalTime time);

/* Adds a list of C strings as a text[].  NIL gives an empty array. */
extern void row_add_cstrings(ResultRow *row, const List *values);

/*
 * Copies the row into the set that InitMaterializedSRF began, and empties it for the next one.
 * Raises if the function is declared with another number of columns.
 */
extern void row_emit(ResultRow *row, FunctionCallInfo fcinfo);

/* Makes the row the result of a function with OUT parameters, with the same check. */
extern Datum row_result(ResultRow *row, FunctionCallInfo fcinfo);

#endif
