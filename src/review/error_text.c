/*
 * error_text.c
 *		What a review may say of an error, whose message can quote the user's data.
 *
 * Any function can raise any text, so a message from the database is withheld unless it is
 * known to be about the SQL alone.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "review/error_text.h"
#include "util/errors.h"

#define MAX_MESSAGE_BYTES 500

#define WITHHELD "(the message is withheld, because it can quote data)"

/* The words by which a message is known to be about data, and what to say in its place. */
static const struct
{
	const char *words;
	const char *kind;
} data_errors[] = {
	{"invalid input syntax", "a failed cast"},
	{"invalid input value", "a failed cast"},
	{"malformed ", "a failed cast"},
	{"out of range", "a value out of range"},
	{"numeric field overflow", "a value out of range"},
	{"violates not-null constraint", "a violated not-null constraint"},
	{"violates unique constraint", "a violated unique constraint"},
	{"could not create unique index", "a violated unique constraint"},
	{"violates check constraint", "a violated check constraint"},
	{"violates foreign key constraint", "a violated foreign key"},
	{"violates ", "a violated constraint"},
	{"differs from", "a result other than the expected one"},
	{"DETAIL:", "a database error"},
};

/* Those of Postgres's messages that name no more than objects. */
static const char *const errors_about_sql[] = {
	"LINE ",
	" does not exist",
	" already exists",
	" is ambiguous",
	"specified more than once",
	"syntax error at ",
	"permission denied for ",
	"must be owner of ",
	"division by zero",
	"value too long for type ",
	"more than one row returned by a subquery",
	"cannot affect row a second time",
	"canceling statement due to ",
};

/* A message that came from a RAISE or a function's own query, whatever it looks like. */
#define FROM_A_FUNCTION "CONTEXT:"

/* How dbt 1 opens the message of an on-run hook, after its name. */
#define HOOK_FAILED " failed, error:"

static bool
mentions(Str message, const char *words)
{
	return str_search(message, str_from(words)) >= 0;
}

/* NULL unless the message is known to be about data. */
static const char *
kind_of_data_error(Str message)
{
	for (Size i = 0; i < lengthof(data_errors); i++)
		if (mentions(message, data_errors[i].words))
			return data_errors[i].kind;
	return NULL;
}

/* Is the message known to name only objects, and no value from a table? */
static bool
is_about_sql(Str message)
{
	for (Size i = 0; i < lengthof(errors_about_sql); i++)
		if (mentions(message, errors_about_sql[i]))
			return !mentions(message, FROM_A_FUNCTION);
	return false;
}

/* All of the text if it lacks the marker. */
static Str
text_before(Str text, const char *marker)
{
	int position = str_search(text, str_from(marker));

	return position < 0 ? text : str_slice(text, 0, position);
}

/* Postgres's own message.  dbt 2 puts the whole query around that, and dbt 1 adds a path. */
static Str
heart_of_message(Str message)
{
	Str marker = str_from("ERROR:  ");
	int start = str_search(message, marker);

	if (start >= 0)
		message = str_rest(message, start + marker.len);
	else if ((str_starts_with(message, str_from("Database Error")) ||
			  mentions(message, HOOK_FAILED)) &&
			 str_has(message, '\n'))
		message = str_rest(message, str_find(message, '\n'));
	return text_before(text_before(message, "Query was:"), "compiled code at ");
}

/* Keeps only the number of a line that Postgres quotes, and drops the caret below it. */
static Str
without_excerpt(Str message)
{
	int start = str_search(message, str_from("LINE "));
	Str rest = str_rest(message, Max(start, 0));
	Str number = str_slice(rest, 0, str_find(rest, ':'));
	Str below = str_trim(str_rest(rest, str_find(rest, '\n')));

	if (start < 0 || !str_starts_with(below, str_from("^")))
		return message;
	return str_from(psprintf("%.*s (line %.*s of its SQL)%.*s", start, message.data,
							 STR_ARGS(str_rest(number, strlen("LINE "))),
							 STR_ARGS(str_rest(below, 1))));
}

/* Also drops a terminal's colours. */
static char *
as_one_line(Str text)
{
	StringInfoData line;
	bool needs_space = false;
	int kept;

	initStringInfo(&line);
	for (int i = 0; i < text.len; i++)
	{
		char c = text.data[i];

		CHECK_FOR_INTERRUPTS();
		if (c == '\033')
			i += str_find(str_rest(text, i), 'm');
		else if ((unsigned char) c <= ' ')
			needs_space = line.len > 0;
		else
		{
			if (needs_space)
				appendStringInfoChar(&line, ' ');
			appendStringInfoChar(&line, c);
			needs_space = false;
		}
	}
	kept = pg_mbcliplen(line.data, line.len, MAX_MESSAGE_BYTES);
	return kept < line.len ? psprintf("%.*s...", kept, line.data) : line.data;
}

char *
describe_failed_outcome(const Outcome *outcome, bool may_show_data)
{
	Str whole =
		json_str(checked_member(&outcome->identity, outcome->json, "message", JK_STRING));
	Json failures = checked_member(&outcome->identity, outcome->json, "failures", JK_NUMBER);
	Str message = heart_of_message(whole);
	bool is_from_database = mentions(whole, "Database Error") || mentions(whole, "ERROR:") ||
							mentions(whole, HOOK_FAILED);
	const char *kind = kind_of_data_error(message);

	if (kind == NULL && is_from_database && !is_about_sql(message))
		kind = "a database error";
	if (kind && !may_show_data)
		return psprintf("%s %s", kind, WITHHELD);

	/* dbt 2 says no more of a failed test. */
	if (str_is(whole, "Error") && json_is_truthy(failures))
		return psprintf("the test found %.*s failing rows",
						STR_ARGS(json_scalar_text(failures)));
	if (str_is(outcome->status, "partial success"))
		return "only some of its batches were built";
	if (str_trim(message).len == 0)
		return psprintf("its status is %.*s", STR_ARGS(outcome->status));
	return as_one_line(without_excerpt(message));
}

/* True unless the error is this extension's, or of a class that names only objects. */
static bool
can_quote_data(const ErrorData *error)
{
	if (error->domain && strcmp(error->domain, OWN_ERROR_DOMAIN) == 0)
		return false;
	if (error->sqlerrcode == ERRCODE_DIVISION_BY_ZERO)
		return false;
	switch (ERRCODE_TO_CATEGORY(error->sqlerrcode))
	{
		case ERRCODE_CONNECTION_EXCEPTION:
		case ERRCODE_INVALID_TRANSACTION_STATE:
		case ERRCODE_INSUFFICIENT_RESOURCES:
		case ERRCODE_INVALID_SCHEMA_NAME:
		case ERRCODE_TRANSACTION_ROLLBACK:
		case ERRCODE_CARDINALITY_VIOLATION:
		case ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE:
		case ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION:
			return false;
		default:
			return true;
	}
}

char *
describe_error(const ErrorData *error, bool may_show_data)
{
	const char *kind;

	if (may_show_data || !can_quote_data(error))
		return error->hint ? psprintf("%s. %s", error->message, error->hint) : error->message;
	kind = kind_of_data_error(str_from(error->message));
	return psprintf("%s, SQLSTATE %s %s", kind ? kind : "a database error",
					unpack_sql_state(error->sqlerrcode), WITHHELD);
}
