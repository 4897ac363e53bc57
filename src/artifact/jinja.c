/*
 * jinja.c
 *		Just enough of Jinja to find the calls in a model or a macro.
 *
 * The lexer yields the tokens inside {{ }} and {% %}, and passes over SQL text,
 * {# comments #} and raw blocks.  It never fails: dbt has parsed the code before.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/scansup.h"

#include "artifact/jinja.h"

typedef enum TokenKind
{
	TOKEN_WORD,
	TOKEN_STRING, /* its text is what stands between the quotes */
	TOKEN_SYMBOL
} TokenKind;

typedef struct Lexer
{
	Str rest;
	bool in_tag;
	int depth; /* of brackets, after the current token */

	TokenKind kind;
	Str token;
} Lexer;

bool
has_jinja(Str text)
{
	return str_search(text, str_from("{{")) >= 0 || str_search(text, str_from("{%")) >= 0;
}

static bool
is_word_character(char c)
{
	return isalnum((unsigned char) c) || c == '_' || IS_HIGHBIT_SET(c);
}

static bool
take(Lexer *lexer, const char *prefix)
{
	Str expected = str_from(prefix);

	CHECK_FOR_INTERRUPTS();
	if (!str_starts_with(lexer->rest, expected))
		return false;
	lexer->rest = str_rest(lexer->rest, expected.len);
	return true;
}

static void
skip_past(Lexer *lexer, const char *terminator)
{
	while (lexer->rest.len > 0 && !take(lexer, terminator))
		lexer->rest = str_rest(lexer->rest, 1);
}

static void
enter_tag(Lexer *lexer)
{
	while (lexer->rest.len > 0 && !lexer->in_tag)
	{
		if (take(lexer, "{#"))
			skip_past(lexer, "#}");
		else if (take(lexer, "{{") || take(lexer, "{%"))
			lexer->in_tag = true;
		else
			lexer->rest = str_rest(lexer->rest, 1);
	}
}

/* The length of the token that the text starts with. */
static int
measure_token(Str text, TokenKind *kind)
{
	char first = text.data[0];
	int length = 1;

	if (first == '\'' || first == '"')
	{
		*kind = TOKEN_STRING;
		for (; length < text.len && text.data[length] != first; length++)
		{
			CHECK_FOR_INTERRUPTS();
			length += text.data[length] == '\\';
		}
		return Min(length + 1, text.len);
	}

	*kind = is_word_character(first) ? TOKEN_WORD : TOKEN_SYMBOL;
	if (str_starts_with(text, str_from("==")))
		return 2;
	for (; *kind == TOKEN_WORD && length < text.len && is_word_character(text.data[length]);
		 length++)
		CHECK_FOR_INTERRUPTS();
	return length;
}

static bool
token_is(const Lexer *lexer, const char *text)
{
	return lexer->kind != TOKEN_STRING && str_is(lexer->token, text);
}

static bool
next_token(Lexer *lexer)
{
	int length;

	for (;;)
	{
		enter_tag(lexer);
		if (lexer->rest.len == 0)
			return false;
		CHECK_FOR_INTERRUPTS();
		if (lexer->depth == 0 && (take(lexer, "}}") || take(lexer, "%}")))
		{
			lexer->in_tag = false;
			if (token_is(lexer, "raw"))
				skip_past(lexer, "endraw");
		}
		else if (scanner_isspace(lexer->rest.data[0]) ||
				 str_starts_with(lexer->rest, str_from("-%}")))
			lexer->rest = str_rest(lexer->rest, 1);
		else
			break;
	}

	length = measure_token(lexer->rest, &lexer->kind);
	lexer->token = lexer->kind == TOKEN_STRING ? str_slice(lexer->rest, 1, Max(1, length - 1)) :
												 str_slice(lexer->rest, 0, length);
	lexer->rest = str_rest(lexer->rest, length);
	if (lexer->kind == TOKEN_SYMBOL && str_has_any(lexer->token, "([{"))
		lexer->depth++;
	else if (lexer->kind == TOKEN_SYMBOL && str_has_any(lexer->token, ")]}") &&
			 lexer->depth > 0)
		lexer->depth--;
	return true;
}

static bool
next_is(Lexer lexer, const char *text)
{
	return next_token(&lexer) && token_is(&lexer, text);
}

/* Appends the tokens up to the comma or parenthesis that ends an argument. */
static void
spell_argument(Lexer *lexer, StringInfo spelling)
{
	int depth = lexer->depth;

	while (next_token(lexer) && lexer->depth >= depth)
	{
		if (token_is(lexer, ",") && lexer->depth == depth)
			break;
		if (token_is(lexer, ",") &&
			(next_is(*lexer, "]") || next_is(*lexer, "}") || next_is(*lexer, ")")))
			continue;
		if (token_is(lexer, "True") || token_is(lexer, "False") || token_is(lexer, "None"))
			appendStringInfo(spelling, "%c%.*s ", pg_ascii_tolower(lexer->token.data[0]),
							 STR_ARGS(str_rest(lexer->token, 1)));
		else if (lexer->kind == TOKEN_STRING)
			appendStringInfo(spelling, "%d'%.*s ", lexer->token.len, STR_ARGS(lexer->token));
		else
			appendStringInfo(spelling, "%.*s ", STR_ARGS(lexer->token));
	}
}

char *
config_call_argument(Str code, Str key)
{
	Lexer lexer = {.rest = code, .token = {"", 0}};
	StringInfoData spelling = {0};
	int call_depth = PG_INT32_MAX;

	while (next_token(&lexer))
	{
		if (lexer.depth < call_depth)
			call_depth =
				token_is(&lexer, "config") && next_is(lexer, "(") && next_token(&lexer) ?
					lexer.depth :
					PG_INT32_MAX;
		else if (lexer.depth == call_depth && lexer.kind == TOKEN_WORD &&
				 str_equal(lexer.token, key) && next_is(lexer, "="))
		{
			if (spelling.data == NULL)
				initStringInfo(&spelling);
			spell_argument(&lexer, &spelling);
			if (lexer.depth < call_depth)
				call_depth = PG_INT32_MAX;
		}
	}
	return spelling.data;
}

List *
called_names(Str code)
{
	Lexer lexer = {.rest = code, .token = {"", 0}};
	List *names = NIL;
	bool awaits_dispatched = false;

	for (Lexer previous = lexer; next_token(&lexer); previous = lexer)
	{
		Str name;

		if (token_is(&lexer, "(") && previous.kind == TOKEN_WORD)
			name = previous.token;
		else if (awaits_dispatched && lexer.kind == TOKEN_STRING)
			name = lexer.token;
		else
			continue;
		awaits_dispatched = str_is(name, "dispatch");
		names = lappend(names, memcpy(palloc(sizeof(name)), &name, sizeof(name)));
	}
	return names;
}
