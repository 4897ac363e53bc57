/*
 * sql_lexer.c
 *		The strings and comments in SQL that may be cut short by a tag of Jinja.
 */
#include "postgres.h"

#include "artifact/sql_lexer.h"
#include "util/words.h"

/* By SqlState.  With its "pitfall" inside, a text may end elsewhere than at its closing. */
static const struct
{
	const char *opening;
	const char *closing;
	const char *pitfall;
} enclosures[] = {
	[IN_LINE_COMMENT] = {"--", "\n", NULL}, [IN_BLOCK_COMMENT] = {"/*", "*/", "/*"},
	[IN_STRING] = {"'", "'", "\\'"},		[IN_QUOTED_NAME] = {"\"", "\"", NULL},
	[IN_DOUBT] = {"$", NULL, NULL},
};

/* Also sets the state that follows. */
static int
length_of_opening(Str text, SqlState *state)
{
	for (*state = IN_DOUBT; *state > IN_SQL; (*state)--)
		if (str_starts_with(text, str_from(enclosures[*state].opening)))
			return (int) strlen(enclosures[*state].opening);
	return 0;
}

static int
length_of_word(Str text)
{
	int length = 0;

	while (length < text.len && is_word_character(text.data[length]))
		length++;
	return length;
}

/* Takes what follows an opening, up to and with the closing. */
static bool
has_pitfall(Str body, SqlState state)
{
	/* A carriage return alone ends a comment too. */
	if (state == IN_LINE_COMMENT)
		return str_find(body, '\r') < body.len - 1 - str_has(body, '\n');
	return enclosures[state].pitfall &&
		   str_search(body, str_from(enclosures[state].pitfall)) >= 0;
}

SqlPiece
take_sql_piece(Str *text, SqlState *state)
{
	int opening = *state == IN_SQL ? length_of_opening(*text, state) : 0;
	SqlPiece piece = {*state, *text};

	CHECK_FOR_INTERRUPTS();
	if (*state == IN_SQL)
		piece.text.len = Max(1, length_of_word(*text));
	else if (*state != IN_DOUBT)
	{
		Str closing = str_from(enclosures[*state].closing);
		int end = str_search(str_rest(*text, opening), closing);
		int length = end < 0 ? text->len : opening + end + closing.len;

		if (has_pitfall(str_slice(*text, opening, length), *state))
			piece.kind = *state = IN_DOUBT;
		else if (end >= 0)
		{
			piece.text.len = length;
			*state = IN_SQL;
		}
	}
	*text = str_rest(*text, piece.text.len);
	return piece;
}
