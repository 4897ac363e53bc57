/*
 * jinja.c
 *		What the config() calls in a model or a macro pass.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "artifact/jinja.h"
#include "artifact/jinja_lexer.h"
#include "util/spelling.h"

bool
has_jinja(Str text)
{
	for (int at = str_find(text, '{'); at + 1 < text.len;
		 at += 1 + str_find(str_rest(text, at + 1), '{'))
	{
		CHECK_FOR_INTERRUPTS();
		if (text.data[at + 1] == '{' || text.data[at + 1] == '%')
			return true;
	}
	return false;
}

static bool
is_trailing_comma(JinjaTokens tokens, int position)
{
	return jinja_token_is(tokens, position, ",") &&
		   jinja_token(tokens, position + 1).depth < tokens.items[position].depth;
}

/* Is it true, false or none?  Jinja takes these with a capital too. */
static bool
is_constant(JinjaToken token)
{
	static const char *const constants[] = {"true",	 "false", "none", "True",
											"False", "None",  NULL};

	return token.kind == JINJA_WORD && choice_index(constants, token.text) != NOT_FOUND;
}

/*
 * Appends the token in one fixed form.  A string has its length before it, so that its text
 * cannot pass for several tokens.
 */
static void
spell_token(StringInfo spelling, JinjaToken token)
{
	if (is_constant(token))
		appendStringInfo(spelling, "%c%.*s ", pg_ascii_tolower(token.text.data[0]),
						 STR_ARGS(str_rest(token.text, 1)));
	else if (token.kind == JINJA_STRING)
		appendStringInfo(spelling, "%d'%.*s ", token.text.len, STR_ARGS(token.text));
	else
		appendStringInfo(spelling, "%.*s ", STR_ARGS(token.text));
}

/* Adds the value that starts here to what is known of the argument. */
static void
read_value(ConfigArgument *argument, StringInfo spelling, JinjaTokens tokens, int start)
{
	int end = jinja_argument_end(tokens, start);

	spell_token(spelling, tokens.items[start - 1]);
	for (int at = start; at < end; at++)
	{
		JinjaToken token = tokens.items[at];

		CHECK_FOR_INTERRUPTS();
		if (!is_trailing_comma(tokens, at))
			spell_token(spelling, token);
		if (token.kind == JINJA_WORD && !is_constant(token) &&
			!isdigit((unsigned char) token.text.data[0]))
			argument->is_computed = true;
	}
}

ConfigArgument
config_argument(Str code, Str key)
{
	JinjaTokens tokens = jinja_tokens(code);
	ConfigArgument argument = {0};
	StringInfoData spelling;

	initStringInfo(&spelling);
	for (int at = 0; at < tokens.count; at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!jinja_token_is(tokens, at, "config") || !jinja_token_is(tokens, at + 1, "("))
			continue;
		at++;
		do
		{
			JinjaToken name = jinja_token(tokens, at + 1);

			if (name.kind == JINJA_WORD && str_equal(name.text, key) &&
				jinja_token_is(tokens, at + 2, "="))
				read_value(&argument, &spelling, tokens, at + 3);
			at = jinja_argument_end(tokens, at + 1);
		} while (jinja_token_is(tokens, at, ","));
	}
	argument.spelling = spelling.len > 0 ? spelling.data : NULL;
	pfree(tokens.items);
	return argument;
}
