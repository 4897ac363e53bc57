/*
 * layout.c
 *		Whether two templates differ only in their comments and their layout.
 *
 * This is for the branches that no rendering shows.  Each template is reduced to a plain form,
 * without comments, and with only the spaces that keep two things apart.  Where it is not sure
 * what is a comment or a string, every byte is kept.
 */
#include "postgres.h"

#include "parser/scansup.h"

#include "artifact/mentions.h"
#include "artifact/sql_lexer.h"
#include "state/layout.h"
#include "util/alloc.h"
#include "util/words.h"

/* Which neighbors something would merge with, if no space stood between them. */
typedef enum Stickiness
{
	STICKS_TO_NOTHING = 0,
	STICKS_TO_WORDS = 1,
	STICKS_TO_OPERATORS = 2,
	STICKS_TO_BOTH = STICKS_TO_WORDS | STICKS_TO_OPERATORS /* a tag, which may give anything */
} Stickiness;

typedef struct Reduction
{
	JinjaTokens tokens;
	StringInfoData plain;
	SqlState state;
	Stickiness last;	/* of what was appended last */
	bool has_space;		/* since then */
	bool keeps_case;	/* text may be a value by now, as in a macro or a "set" block */
	bool *is_in_quotes; /* by token */
} Reduction;

static void
append_piece(Reduction *reduction, Str text, Stickiness stickiness)
{
	if (reduction->has_space && (reduction->last & stickiness))
		appendStringInfoChar(&reduction->plain, ' ');
	str_append(&reduction->plain, text);
	reduction->last = stickiness;
	reduction->has_space = false;
}

/* The text without the spaces that a "-" in the tag or comment on either side takes away. */
static Str
trimmed_by_tags(Str code, Str text)
{
	const char *end = text.data + text.len;
	bool trims_start = text.data - code.data >= 3 && text.data[-3] == '-';
	bool trims_end = code.data + code.len - end >= 3 && end[2] == '-';

	while (trims_start && text.len > 0 && scanner_isspace(text.data[0]))
		text = str_rest(text, 1);
	while (trims_end && text.len > 0 && scanner_isspace(text.data[text.len - 1]))
		text.len--;
	return text;
}

static Stickiness
stickiness_of(char c)
{
	if (is_word_character(c) || c == '.')
		return STICKS_TO_WORDS;
	return str_has(str_from("(),;[]"), c) ? STICKS_TO_NOTHING : STICKS_TO_OPERATORS;
}

static void
read_text(Reduction *reduction, Str text)
{
	while (text.len > 0)
	{
		SqlPiece piece = take_sql_piece(&text, &reduction->state);

		if (piece.kind >= IN_STRING)
			append_piece(reduction, piece.text, STICKS_TO_WORDS);
		else if (is_sql_comment(piece) || scanner_isspace(piece.text.data[0]))
			reduction->has_space = true;
		else
			append_piece(reduction, reduction->keeps_case ? piece.text : lower_case(piece.text),
						 stickiness_of(piece.text.data[0]));
	}
}

static void
read_tag_token(Reduction *reduction, int at)
{
	JinjaTokens tokens = reduction->tokens;
	JinjaToken token = tokens.items[at];

	if (jinja_token_is(tokens, at, "{%"))
	{
		Str keyword = jinja_token(tokens, at + 1).text;

		/* One branch may end a comment or a string where another does not. */
		if (reduction->state != IN_SQL)
			reduction->state = IN_DOUBT;
		if (!str_is(keyword, "if") && !str_is(keyword, "for") &&
			!str_starts_with(keyword, str_from("el")) &&
			!str_starts_with(keyword, str_from("end")) && !jinja_token_is(tokens, at + 3, "="))
			reduction->keeps_case = true;
	}
	reduction->is_in_quotes[at] = reduction->state >= IN_STRING;

	/* Putting "--" before a tag is an edit too, so the state is part of each token. */
	append_piece(reduction,
				 str_from(psprintf("\1%d %d %d:%.*s", reduction->state, token.kind,
								   token.text.len, STR_ARGS(token.text))),
				 STICKS_TO_BOTH);
}

static Reduction
reduce(Str code)
{
	Reduction reduction = {.tokens = jinja_tokens(code)};

	initStringInfo(&reduction.plain);
	reduction.is_in_quotes = alloc_array(bool, reduction.tokens.count);
	for (int at = 0; at < reduction.tokens.count; at++)
	{
		JinjaToken token = reduction.tokens.items[at];

		CHECK_FOR_INTERRUPTS();
		if (token.kind == JINJA_TEXT)
			read_text(&reduction, trimmed_by_tags(code, token.text));
		else
			read_tag_token(&reduction, at);
	}
	return reduction;
}

bool
differ_only_in_layout(Str before, Str after)
{
	Reduction a = reduce(before);
	Reduction b = reduce(after);

	return str_equal(str_of_buffer(&a.plain), str_of_buffer(&b.plain));
}

List *
mentions_in_quotes(Str code, Str package)
{
	Reduction reduction = reduce(code);
	List *quoted = NIL;
	ListCell *cell;

	foreach(cell, mentions_in_tokens(reduction.tokens, package))
		if (reduction.is_in_quotes[((const Mention *) lfirst(cell))->position])
			quoted = lappend(quoted, lfirst(cell));
	return quoted;
}
