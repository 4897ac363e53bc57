/*
 * template_words.c
 *		A template as a row of words, from its Jinja and its SQL.
 */
#include "postgres.h"

#include "parser/scansup.h"

#include "state/template_words.h"
#include "util/words.h"

/* A string or a comment in the SQL may go on after a tag. */
typedef enum SqlState
{
	IN_SQL,
	IN_LINE_COMMENT,
	IN_BLOCK_COMMENT,
	IN_STRING,
	IN_QUOTED_NAME,
	IN_DOUBT /* after a backslash or a dollar quote: from here on, every byte counts */
} SqlState;

static void
add_word(SplitTemplate *template, Str text, JinjaTokenKind kind, Zone zone)
{
	Word *word = palloc(sizeof(Word));

	*word = (Word){text, kind, zone, {"", 0}, NOT_FOUND};
	template->words = lappend(template->words, word);
}

/* How much of the text belongs to the string or comment, which ends if the text has its end. */
static int
length_through(Str text, const char *end, SqlState *state)
{
	int position = str_search(text, str_from(end));

	if (position < 0)
		return text.len;
	*state = IN_SQL;
	return position + (int) strlen(end);
}

/* The length of the next word.  Sets the state if that opens a string or a comment. */
static int
read_plain_sql(Str text, SqlState *state)
{
	int length = 1;

	if (str_starts_with(text, str_from("--")) || str_starts_with(text, str_from("/*")))
	{
		*state = text.data[0] == '-' ? IN_LINE_COMMENT : IN_BLOCK_COMMENT;
		return 2;
	}
	if (text.data[0] == '\'')
		*state = IN_STRING;
	else if (text.data[0] == '"')
		*state = IN_QUOTED_NAME;
	else if (text.data[0] == '$')
		*state = IN_DOUBT;
	else if (is_word_character(text.data[0]))
		while (length < text.len && is_word_character(text.data[length]))
			length++;
	return length;
}

/* Takes one word off the SQL, and adds it unless it is a comment or a space. */
static Str
read_sql_word(SplitTemplate *template, Str text, Zone zone, SqlState *state)
{
	bool counts = true;
	int length = text.len;

	switch (*state)
	{
		case IN_SQL:
			length = read_plain_sql(text, state);
			counts = !scanner_isspace(text.data[0]) && *state != IN_LINE_COMMENT &&
					 *state != IN_BLOCK_COMMENT;
			break;
		case IN_LINE_COMMENT:
		case IN_BLOCK_COMMENT:
			length = length_through(text, *state == IN_LINE_COMMENT ? "\n" : "*/", state);
			counts = false;
			break;
		case IN_STRING:
		case IN_QUOTED_NAME:
			length = length_through(text, *state == IN_STRING ? "'" : "\"", state);
			if (length >= 2 && text.data[length - 2] == '\\')
				*state = IN_DOUBT;
			break;
		case IN_DOUBT:
			break;
	}
	if (counts)
		add_word(template, str_slice(text, 0, length), JINJA_TEXT, zone);
	return str_rest(text, length);
}

void
read_template_words(SplitTemplate *template, JinjaTokens tokens, const Zone *zones)
{
	SqlState state = IN_SQL;

	for (int at = 0; at < tokens.count; at++)
	{
		Str text = tokens.items[at].text;

		CHECK_FOR_INTERRUPTS();
		if (tokens.items[at].kind == JINJA_TEXT)
		{
			while (text.len > 0)
			{
				CHECK_FOR_INTERRUPTS();
				text = read_sql_word(template, text, zones[at], &state);
			}
			continue;
		}

		/* Putting "--" before a tag is an edit too. */
		if (tokens.items[at].kind == JINJA_OPEN &&
			(state == IN_LINE_COMMENT || state == IN_BLOCK_COMMENT))
			add_word(template, str_from("--"), JINJA_SYMBOL, zones[at]);
		add_word(template, text, tokens.items[at].kind, zones[at]);
	}
}

Word *
word_at(const SplitTemplate *template, int position)
{
	return list_nth(template->words, position);
}

bool
is_sql_word(const SplitTemplate *template, int position, const char *text)
{
	return position >= 0 && position < list_length(template->words) &&
		   word_at(template, position)->kind == JINJA_TEXT &&
		   str_equal_nocase(word_at(template, position)->text, str_from(text));
}

Str
sql_name_at(const SplitTemplate *template, int position)
{
	Str text = word_at(template, position)->text;

	if (text.len > 1 && text.data[text.len - 1] == '"')
		text.len--;
	return lower_case(text);
}

Str
cte_opened_at(const SplitTemplate *template, int position)
{
	int keyword = position - 1;
	int name;

	if (is_sql_word(template, keyword, "materialized"))
		keyword -= is_sql_word(template, keyword - 1, "not") ? 2 : 1;
	if (!is_sql_word(template, keyword, "as"))
		return (Str){"", 0};
	name = keyword - 1;
	if (is_sql_word(template, name, ")"))
		name = word_at(template, name)->opened_at - 1;
	return name >= 0 ? sql_name_at(template, name) : (Str){"", 0};
}

void
find_ctes(SplitTemplate *template)
{
	Str cte = {"", 0};
	List *open = NIL; /* the positions of the parentheses that are not closed yet */

	template->ctes = strmap_create(8);
	strmap_add(template->ctes, cte, 0);
	for (int at = 0; at < list_length(template->words); at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (is_sql_word(template, at, "("))
		{
			if (open == NIL)
			{
				cte = cte_opened_at(template, at);
				strmap_add(template->ctes, cte, 0);
			}
			open = lappend_int(open, at);
		}
		word_at(template, at)->cte = cte;
		if (is_sql_word(template, at, ")") && open != NIL)
		{
			word_at(template, at)->opened_at = llast_int(open);
			open = list_delete_last(open);
			if (open == NIL)
				cte.len = 0;
		}
	}
}
