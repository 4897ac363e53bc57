/*
 * call.h
 *		The arguments and result rows of a SQL-callable function.
 *
 * No function here is STRICT, because a NULL must not turn into "no rows".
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

/* Takes C strings.  NULL for an empty list. */
extern const StrArray *str_array_of(const List *names);

typedef struct OptionalTime
{
	bool is_set;
	TimestampTz value;
} OptionalTime;

/* A function that has gained an argument since a release calls this before it reads any. */
extern void require_declared_arguments(FunctionCallInfo fcinfo, int count);

extern void require_argument(FunctionCallInfo fcinfo, int position, const char *name);

/* These return NULL for a NULL argument. */
extern const Jsonb *optional_jsonb(FunctionCallInfo fcinfo, int position);
extern const char *optional_text(FunctionCallInfo fcinfo, int position);
extern const StrArray *optional_words(FunctionCallInfo fcinfo, int position, const char *name);

extern OptionalTime optional_time(FunctionCallInfo fcinfo, int position);
extern int64 optional_count(FunctionCallInfo fcinfo, int position, const char *name,
							int64 if_null);
extern bool bool_argument(FunctionCallInfo fcinfo, int position, const char *name);
extern int choice_argument(FunctionCallInfo fcinfo, int position, const char *name,
						   Choices choices);

#define MAX_RESULT_COLUMNS 32

/* A result row, filled in from left to right. */
typedef struct ResultRow
{
	Datum values[MAX_RESULT_COLUMNS];
	bool nulls[MAX_RESULT_COLUMNS];
	int count;
} ResultRow;

extern void row_add(ResultRow *row, Datum value);
extern void row_add_null(ResultRow *row);
extern void row_add_str(ResultRow *row, Str value);
extern void row_add_cstring(ResultRow *row, const char *value);
extern void row_add_cstrings(ResultRow *row, const List *values);
extern void row_add_json(ResultRow *row, Json value);
extern void row_add_time(ResultRow *row, OptionalTime time);

/* Appends the row to the set begun by InitMaterializedSRF, and empties it. */
extern void row_emit(ResultRow *row, FunctionCallInfo fcinfo);

/* The row as the result of a function with OUT parameters. */
extern Datum row_result(ResultRow *row, FunctionCallInfo fcinfo);

#endif
