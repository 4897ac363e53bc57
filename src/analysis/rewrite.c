/*
 * rewrite.c
 *		The text of a statement, with other names for its relations and functions.
 */
#include "postgres.h"

#include "common/keywords.h"
#include "miscadmin.h"
#include "parser/scanner.h"

#include "analysis/rewrite.h"
#include "util/str.h"

/* In place of a count of parts: all up to the end of the first parentheses. */
#define THROUGH_PARENTHESES 0

/* Takes the place of a name of some parts, with the dots between them. */
typedef struct Replacement
{
	int start;
	int part_count;
	const char *text;
	const char *alias; /* to add after it, or NULL */
} Replacement;

static List *
append_replacement(List *replacements, Replacement replacement)
{
	return lappend(replacements,
				   memcpy(palloc(sizeof(replacement)), &replacement, sizeof(replacement)));
}

/* Appends a Replacement for each place where the SQL has the name. */
static List *
append_uses(List *replacements, const SqlName *name)
{
	const char *text = quote_qualified_identifier(name->new_schema, name->new_name);
	ListCell *cell;

	foreach(cell, name->uses)
	{
		const RangeVar *relation = lfirst(cell);
		const FuncCall *call = lfirst(cell);
		Replacement replacement = {.text = text};

		if (name->kind == SQL_NAME_FUNCTION)
		{
			replacement.start = call->location;
			replacement.part_count = list_length(call->funcname);
		}
		else
		{
			replacement.start = relation->location;
			replacement.part_count =
				1 + (relation->schemaname != NULL) + (relation->catalogname != NULL);
			if (relation->alias == NULL && strcmp(name->name, name->new_name) != 0)
				replacement.alias = relation->relname;
		}
		replacements = append_replacement(replacements, replacement);
	}
	return replacements;
}

static int
compare_starts(const ListCell *a, const ListCell *b)
{
	return ((const Replacement *) lfirst(a))->start - ((const Replacement *) lfirst(b))->start;
}

/* All Replacements, in the order of the text. */
static List *
find_replacements(const Statement *statement)
{
	List *replacements = NIL;
	ListCell *cell;

	foreach(cell, statement->names)
		if (((const SqlName *) lfirst(cell))->new_name)
			replacements = append_uses(replacements, lfirst(cell));
	foreach(cell, statement->qualified_columns)
	{
		const ColumnRef *column = lfirst(cell);
		const SqlName *relation = relation_of_column(statement, column);

		if (relation && relation->new_name)
			replacements = append_replacement(
				replacements, (Replacement){.start = column->location,
											.part_count = list_length(column->fields) - 1,
											.text = quote_identifier(relation->name)});
	}
	foreach(cell, statement->removed_ctes)
	{
		const CommonTableExpr *cte = lfirst(cell);

		replacements = append_replacement(
			replacements,
			(Replacement){.start = cte->location,
						  .part_count = THROUGH_PARENTHESES,
						  .text = psprintf("%s AS (SELECT)", quote_identifier(cte->ctename))});
	}
	list_sort(replacements, compare_starts);
	return replacements;
}

typedef struct TokenScan
{
	core_yyscan_t scanner;
	core_yy_extra_type state;
	int token;
	YYLTYPE start; /* of the current token */
	int end;
	bool follows_table; /* the word TABLE, after which a relation can have no alias */
} TokenScan;

/*
 * False at the end of the text.  The scanner ends the current token with a zero in its copy,
 * which gives the token's length.
 */
static bool
next_token(TokenScan *scan)
{
	core_YYSTYPE value;
	const char *text = scan->state.scanbuf;

	CHECK_FOR_INTERRUPTS();
	scan->follows_table = scan->end - scan->start == (int) strlen("table") &&
						  pg_strncasecmp(text + scan->start, "table", strlen("table")) == 0;
	if ((scan->token = core_yylex(&value, &scan->start, scan->scanner)) == 0)
		return false;
	scan->end = scan->start + (int) strlen(text + scan->start);
	return true;
}

/* Goes from the first token of what is replaced to its last. */
static void
pass_over(TokenScan *scan, const Replacement *replacement)
{
	int depth = 0;

	/* Each further part of a name has a dot before it. */
	for (int i = 1; i < 2 * replacement->part_count - 1; i++)
		next_token(scan);
	while (replacement->part_count == THROUGH_PARENTHESES && next_token(scan))
	{
		depth += (scan->token == '(') - (scan->token == ')');
		if (scan->token == ')' && depth == 0)
			break;
	}
}

char *
rewrite_statement(const Statement *statement)
{
	Str sql = str_from(statement->sql);
	TokenScan scan = {0};
	StringInfoData result;
	int copied = 0;
	ListCell *cell;

	Assert(statement->failure == NULL);
	initStringInfo(&result);
	scan.scanner = scanner_init(statement->sql, &scan.state, &ScanKeywords, ScanKeywordTokens);
	scan.state.escape_string_warning = false;
	foreach(cell, find_replacements(statement))
	{
		const Replacement *replacement = lfirst(cell);
		bool takes_alias;

		while (next_token(&scan) && scan.start < replacement->start)
			continue;
		takes_alias = replacement->alias && !scan.follows_table;
		pass_over(&scan, replacement);

		str_append(&result, str_slice(sql, copied, replacement->start));
		appendStringInfo(&result, " %s ", replacement->text);
		if (takes_alias)
			appendStringInfo(&result, "AS %s ", quote_identifier(replacement->alias));
		copied = scan.end;
	}
	scanner_finish(scan.scanner);

	if (statement->ends_in_semicolon)
		sql.len = statement->tree->stmt_location + statement->tree->stmt_len;
	str_append(&result, str_rest(sql, copied));

	/* So that a comment on the last line cannot swallow what a caller appends. */
	appendStringInfoChar(&result, '\n');
	return result.data;
}
