/*
 * jinja_lexer.h
 *		The tokens of a Jinja template.
 */
#ifndef DBT_STATE_JINJA_LEXER_H
#define DBT_STATE_JINJA_LEXER_H

#include "util/words.h"

typedef enum JinjaTokenKind
{
	JINJA_NOTHING, /* what lies before the first token and after the last */
	JINJA_TEXT,	   /* SQL between tags, or in a raw block */
	JINJA_OPEN,	   /* {{ or {% */
	JINJA_CLOSE,   /* }} or %} */
	JINJA_WORD,	   /* a name, a keyword or a run of digits */
	JINJA_STRING,  /* its text is what stands between the quotes */
	JINJA_SYMBOL   /* one other character, or == */
} JinjaTokenKind;

typedef struct JinjaToken
{
	Str text;
	JinjaTokenKind kind;
	int depth; /* how many brackets are open after it */
} JinjaToken;

typedef struct JinjaTokens
{
	JinjaToken *items;
	int count;
	const char *start; /* of the code */
} JinjaTokens;

/*
 * Splits the code into tokens that point into it, and leaves out comments.  It never fails: a
 * tag, string or comment that is not closed runs to the end of the code.
 */
extern JinjaTokens jinja_tokens(Str code);

/* Gives JINJA_NOTHING for a position out of range, so a caller may look ahead and behind. */
static inline JinjaToken
jinja_token(JinjaTokens tokens, int position)
{
	if (position < 0 || position >= tokens.count)
		return (JinjaToken) {{"", 0}, JINJA_NOTHING, 0};
	return tokens.items[position];
}

/* Is the token this word, symbol or delimiter?  A string or SQL that reads the same is not. */
static inline bool
jinja_token_is(JinjaTokens tokens, int position, const char *text)
{
	JinjaToken token = jinja_token(tokens, position);

	return token.kind != JINJA_STRING && token.kind != JINJA_TEXT && str_is(token.text, text);
}

/*
 * The position of the comma or bracket that ends the argument which starts here, just after a
 * comma or an opening bracket.  If nothing ends it, that is the end of the tokens.
 */
extern int jinja_argument_end(JinjaTokens tokens, int start);

#endif
