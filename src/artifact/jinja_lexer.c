/*
 * jinja_lexer.c
 *		The tokens of a Jinja template.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/scansup.h"

#include "artifact/jinja_lexer.h"

typedef struct Lexer
{
	Str rest;  /* what has not been read */
	int depth; /* how many brackets are open */
	JinjaTokens tokens;
	int capacity;
} Lexer;

static void
skip(Lexer *lexer, int length)
{
	lexer->rest = str_rest(lexer->rest, Min(length, lexer->rest.len));
}

static void
emit(Lexer *lexer, JinjaTokenKind kind, Str text)
{
	JinjaTokens *tokens = &lexer->tokens;

	if (tokens->count == lexer->capacity)
	{
		lexer->capacity *= 2;
		tokens->items = repalloc_huge(tokens->items, sizeof(JinjaToken) * lexer->capacity);
	}
	tokens->items[tokens->count++] = (JinjaToken){text, kind, lexer->depth};
}

/* Makes a token of the next bytes. */
static void
take(Lexer *lexer, JinjaTokenKind kind, int length)
{
	emit(lexer, kind, str_slice(lexer->rest, 0, length));
	skip(lexer, length);
}

/*
 * Finds a delimiter of two characters: the first, and then any one of the seconds.  Returns the
 * length of the text if there is none.
 */
static int
find_delimiter(Str text, char first, const char *seconds)
{
	for (int at = str_find(text, first); at + 1 < text.len;
		 at += 1 + str_find(str_rest(text, at + 1), first))
	{
		CHECK_FOR_INTERRUPTS();
		if (str_has(str_from(seconds), text.data[at + 1]))
			return at;
	}
	return text.len;
}

/* Jinja allows these just inside a tag, as in "{%- if x -%}". */
static bool
is_whitespace_control(char c)
{
	return c == '-' || c == '+';
}

static bool
starts_with_close(Str text)
{
	return text.len >= 2 && (text.data[0] == '}' || text.data[0] == '%') && text.data[1] == '}';
}

/* Starts at the opening quote.  The token keeps its escapes as they are written. */
static void
read_string(Lexer *lexer)
{
	Str text = lexer->rest;
	int end = 1;

	while (end < text.len && text.data[end] != text.data[0])
	{
		CHECK_FOR_INTERRUPTS();
		end += text.data[end] == '\\' ? 2 : 1;
	}
	end = Min(end, text.len);
	emit(lexer, JINJA_STRING, str_slice(text, 1, end));
	skip(lexer, end + 1);
}

static void
read_word(Lexer *lexer)
{
	int length = 1;

	for (; length < lexer->rest.len && is_word_character(lexer->rest.data[length]); length++)
		CHECK_FOR_INTERRUPTS();
	take(lexer, JINJA_WORD, length);
}

static void
read_symbol(Lexer *lexer)
{
	char first = lexer->rest.data[0];

	if (first == '(' || first == '[' || first == '{')
		lexer->depth++;
	else if ((first == ')' || first == ']' || first == '}') && lexer->depth > 0)
		lexer->depth--;
	take(lexer, JINJA_SYMBOL, str_starts_with(lexer->rest, str_from("==")) ? 2 : 1);
}

/*
 * Reads from "{{" or "{%" through the end of the tag.  Inside brackets "}}" ends nothing, since
 * it may close two dictionaries.
 */
static void
read_tag(Lexer *lexer)
{
	take(lexer, JINJA_OPEN, 2);
	if (lexer->rest.len > 0 && is_whitespace_control(lexer->rest.data[0]))
		skip(lexer, 1);

	while (lexer->rest.len > 0)
	{
		char first = lexer->rest.data[0];

		CHECK_FOR_INTERRUPTS();
		if (lexer->depth == 0 && starts_with_close(lexer->rest))
		{
			take(lexer, JINJA_CLOSE, 2);
			return;
		}
		if (scanner_isspace(first) ||
			(is_whitespace_control(first) && starts_with_close(str_rest(lexer->rest, 1))))
			skip(lexer, 1);
		else if (first == '\'' || first == '"')
			read_string(lexer);
		else if (is_word_character(first))
			read_word(lexer);
		else
			read_symbol(lexer);
	}
}

/* Where the tag that ends a raw block starts, or else the length of the text. */
static int
find_end_of_raw(Str text)
{
	int at = find_delimiter(text, '{', "%");

	while (at < text.len)
	{
		Str inside = str_rest(text, at + 2);

		while (inside.len > 0 &&
			   (scanner_isspace(inside.data[0]) || is_whitespace_control(inside.data[0])))
		{
			CHECK_FOR_INTERRUPTS();
			inside = str_rest(inside, 1);
		}
		if (str_starts_with(inside, str_from("endraw")))
			break;
		at += 2 + find_delimiter(str_rest(text, at + 2), '{', "%");
	}
	return at;
}

/* Are the last three tokens "{% raw %}"? */
static bool
has_opened_raw_block(JinjaTokens tokens)
{
	return jinja_token_is(tokens, tokens.count - 3, "{%") &&
		   jinja_token_is(tokens, tokens.count - 2, "raw");
}

JinjaTokens
jinja_tokens(Str code)
{
	Lexer lexer = {.rest = code, .tokens.start = code.data, .capacity = 32};

	lexer.tokens.items = palloc(sizeof(JinjaToken) * lexer.capacity);
	while (lexer.rest.len > 0)
	{
		int text_length = has_opened_raw_block(lexer.tokens) ?
							  find_end_of_raw(lexer.rest) :
							  find_delimiter(lexer.rest, '{', "{%#");

		CHECK_FOR_INTERRUPTS();
		if (text_length > 0)
			take(&lexer, JINJA_TEXT, text_length);
		if (str_starts_with(lexer.rest, str_from("{#")))
			skip(&lexer, 2 + find_delimiter(str_rest(lexer.rest, 2), '#', "}") + 2);
		else if (lexer.rest.len > 0)
			read_tag(&lexer);
	}
	return lexer.tokens;
}

int
jinja_argument_end(JinjaTokens tokens, int start)
{
	int depth = jinja_token(tokens, start - 1).depth;
	int end = start;

	for (; end < tokens.count && tokens.items[end].depth >= depth; end++)
	{
		CHECK_FOR_INTERRUPTS();
		if (tokens.items[end].depth == depth && jinja_token_is(tokens, end, ","))
			break;
	}
	return end;
}
