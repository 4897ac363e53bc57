/*
 * confirm.c
 *		On the engine: holding an analysis of the mirror against the warehouse itself.
 *
 * The warehouse may be another version of Postgres, and only it has the code of its types.  So
 * whether a statement is valid is for it to say.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "analysis/confirm.h"
#include "analysis/rewrite.h"
#include "analysis/walk.h"
#include "engine/relay.h"
#include "util/subtransaction.h"
#include "util/type_name.h"
#include "util/words.h"

/* The command sets it, with a name on each line.  An empty name is in every statement. */
#define UNMIRRORED_NAMES "warehouse.unmirrored"

Failure *
use_of_unmirrored(const char *sql)
{
	const char *setting = GetConfigOption(UNMIRRORED_NAMES, true, false);
	Str rest = str_from(setting ? setting : "");
	StrMap *words;

	if (rest.len == 0)
		return NULL;
	words = strmap_create(64);
	add_words(words, str_from(sql));
	while (rest.len > 0)
	{
		int end = str_find(rest, '\n');
		const char *name = str_to_cstring(str_slice(rest, 0, end));

		if (has_name(words, name))
			return make_failure(
				FAILURE_NOT_UNDERSTOOD,
				psprintf("it may use %s, which could not be mirrored from the warehouse",
						 name[0] ? name : "an operator or a cast"));
		rest = str_rest(rest, Min(end + 1, rest.len));
	}
	return NULL;
}

/* A member of a WITH that has the shape's columns. */
static char *
stand_in_cte(const char *name, const Shape *shape)
{
	List *columns = NIL;

	for (int i = 0; i < shape->column_count; i++)
	{
		const ShapeColumn *column = &shape->columns[i];

		columns =
			lappend(columns, psprintf("NULL::%s AS %s", type_name(column->type, column->typmod),
									  quote_identifier(column->name)));
	}
	return psprintf("%s AS (SELECT %s)", quote_identifier(name), join_words(columns, ", "));
}

char *
text_for_warehouse(const Statement *statement)
{
	Statement renamed = *statement;
	List *ctes = NIL;
	ListCell *cell;

	if (statement->failure)
		return pstrdup(statement->sql);
	renamed.names = NIL;
	foreach(cell, statement->names)
	{
		SqlName *name = memcpy(palloc(sizeof(SqlName)), lfirst(cell), sizeof(SqlName));

		CHECK_FOR_INTERRUPTS();
		if (name->shape)
		{
			name->new_schema = NULL;
			name->new_name = psprintf(STAND_IN_PREFIX "%d", foreach_current_index(cell));
			ctes = lappend(ctes, stand_in_cte(name->new_name, name->shape));
		}
		renamed.names = lappend(renamed.names, name);
	}
	return psprintf("%s%s SELECT FROM (%s) AS confirmed", ctes ? "WITH " : "",
					join_words(ctes, ", "), rewrite_statement(&renamed));
}

static void
parse_there(void *text)
{
	relay_parse(text);
}

const Failure *
confirmed_failure(const char *text, const Failure *own)
{
	const ErrorData *error = try_and_roll_back(parse_there, unconstify(char *, text));

	if (error)
		return own && own->sqlstate == error->sqlerrcode ? own : failure_of_error(error);
	if (own == NULL)
		return NULL;
	return make_failure(
		FAILURE_NOT_UNDERSTOOD,
		psprintf("the warehouse accepts it, but the engine, which is PostgreSQL %s, says: %s",
				 PG_MAJORVERSION, own->message));
}
