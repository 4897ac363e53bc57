/*
 * branches.c
 *		Which columns a branch of a node's Jinja may read, when the compile did not show it.
 *
 * It may read each column that the code names, and each whose name it could put together from
 * its strings.  If it has a star or the like, or takes a name from a var, it may read them all.
 */
#include "postgres.h"

#include "impact/branches.h"
#include "util/spelling.h"
#include "util/words.h"

/* A star that stands for columns, unlike those in count(*) and a * b. */
static bool
has_column_star(Str sql)
{
	for (int at = str_find(sql, '*'); at < sql.len;
		 at += 1 + str_find(str_rest(sql, at + 1), '*'))
	{
		Str before = str_trim(str_slice(sql, 0, at));
		Str keyword = str_rest(before, Max(0, before.len - (int) strlen("select")));

		CHECK_FOR_INTERRUPTS();
		if (before.len == 0 || str_has_any(str_rest(before, before.len - 1), ",.") ||
			str_equal_nocase(keyword, str_from("select")))
			return true;
	}
	return false;
}

/* Can the SQL use columns without naming them?  IS DISTINCT FROM does not. */
static bool
reads_unnamed_columns(Str sql)
{
	static const char *const keywords[] = {"distinct",	  "except", "intersect", "natural",
										   "row_to_json", "table",	"to_json",	 "to_jsonb",
										   "union",		  NULL};
	Str rest = lower_case(sql);
	Str previous = {"", 0};

	for (Str word = take_word(&rest); word.len > 0; previous = word, word = take_word(&rest))
		if (choice_index(keywords, word) != NOT_FOUND && !str_is(previous, "is"))
			return true;
	return has_column_star(sql);
}

/* One tag of a template, by the positions of its first and last tokens. */
typedef struct Tag
{
	JinjaTokens tokens;
	int open;
	int close;
} Tag;

static Tag
tag_at(JinjaTokens tokens, int open)
{
	Tag tag = {tokens, open, open};

	while (tag.close + 1 < tokens.count && tokens.items[tag.close].kind != JINJA_CLOSE)
		tag.close++;
	return tag;
}

static bool
tag_has_word(Tag tag, const char *word)
{
	for (int at = tag.open; at < tag.close; at++)
		if (jinja_token_is(tag.tokens, at, word))
			return true;
	return false;
}

/* Does it use a value that no code shows: a var's, the target's name, or one of these
 * variables? */
static bool
uses_outside_value(Tag tag, StrMap *variables)
{
	for (int at = tag.open; at < tag.close; at++)
	{
		JinjaToken token = tag.tokens.items[at];

		/* The condition of "a if b else c" only chooses. */
		if (jinja_token_is(tag.tokens, at, "if"))
			while (at + 1 < tag.close && !jinja_token_is(tag.tokens, at, "else"))
				at++;
		else if (token.kind == JINJA_WORD &&
				 (str_is(token.text, "var") || str_is(token.text, "env_var") ||
				  (str_is(token.text, "target") &&
				   jinja_token_is(tag.tokens, at + 2, "name")) ||
				  strmap_get(variables, token.text) != NOT_FOUND))
			return true;
	}
	return false;
}

/* As after WHERE, and unlike a tag in quotes, after an operator or after LIMIT. */
static bool
may_output_name(Tag tag)
{
	static const char *const before_values[] = {"interval", "limit", "offset", NULL};
	JinjaToken previous = jinja_token(tag.tokens, tag.open - 1);
	Str before = str_trim(previous.text);

	if (!str_starts_with(tag.tokens.items[tag.open].text, str_from("{{")) ||
		jinja_token_is(tag.tokens, tag.open + 1, "config"))
		return false;
	if (previous.kind != JINJA_TEXT || before.len == 0)
		return true;
	return !str_has_any(str_rest(before, before.len - 1), "'<=>+-*/") &&
		   choice_index(before_values,
						lower_case(str_rest(before, str_find_last(before, " \t\n") + 1))) ==
			   NOT_FOUND;
}

/* Flags each token that lies in an if block, or in an expression that has an "if". */
static bool *
find_conditional_tokens(JinjaTokens tokens)
{
	bool *is_conditional = palloc0(sizeof(bool) * tokens.count);
	int depth = 0;
	int expression_end = -1;

	for (int at = 0; at < tokens.count; at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (tokens.items[at].kind == JINJA_OPEN)
		{
			Tag tag = tag_at(tokens, at);

			if (jinja_token_is(tokens, at + 1, "if"))
				depth++;
			else if (jinja_token_is(tokens, at + 1, "endif"))
				depth--;
			else if (tag_has_word(tag, "if"))
				expression_end = tag.close;
		}
		is_conditional[at] = depth > 0 || at <= expression_end;
	}
	return is_conditional;
}

/* Could the flagged tokens read any column at all?  NULL flags them all. */
static bool
may_read_any_column(JinjaTokens tokens, const bool *is_flagged)
{
	StrMap *variables = strmap_create(0); /* that hold a value from outside the code */

	for (int at = 0; at < tokens.count; at++)
	{
		JinjaToken token = tokens.items[at];
		bool counts = is_flagged == NULL || is_flagged[at];

		CHECK_FOR_INTERRUPTS();
		if (token.kind == JINJA_OPEN && uses_outside_value(tag_at(tokens, at), variables))
		{
			if (jinja_token_is(tokens, at + 1, "set") || jinja_token_is(tokens, at + 1, "for"))
				strmap_add(variables, jinja_token(tokens, at + 2).text, 0);
			else if (counts && may_output_name(tag_at(tokens, at)))
				return true;
		}
		else if (counts && (token.kind == JINJA_TEXT || token.kind == JINJA_STRING) &&
				 reads_unnamed_columns(token.text))
			return true;
	}
	return false;
}

/* Could a branch of the template read any column at all, itself or in a macro that it calls? */
static bool
has_branch_on_any_column(const MacroFacts *macros, JinjaTokens tokens, Str package)
{
	const bool *is_conditional = find_conditional_tokens(tokens);
	List *calls = NIL;
	ListCell *cell;

	if (may_read_any_column(tokens, is_conditional))
		return true;
	foreach(cell, mentions_in_tokens(tokens, package))
	{
		int position = ((const Mention *) lfirst(cell))->position;

		if (position >= 0 && position < tokens.count && is_conditional[position])
			calls = lappend(calls, lfirst(cell));
	}
	foreach(cell, macros_found(macros->own_macros, calls))
		if (may_read_any_column(jinja_tokens(((const Macro *) lfirst(cell))->code), NULL))
			return true;
	return false;
}

/* What joins the pieces of a name, or counts them, and so need not be in any piece. */
static bool
is_filler(char c)
{
	return c == '_' || isdigit((unsigned char) c) || !is_word_character(c);
}

/* Adds a word in lower case, without the filler at its ends. */
static void
add_piece(StrMap *pieces, Str word)
{
	while (word.len > 0 && is_filler(word.data[0]))
		word = str_rest(word, 1);
	while (word.len > 0 && is_filler(word.data[word.len - 1]))
		word.len--;
	strmap_add(pieces, word, 0);
}

/* Adds each word of a string, and with cuts_words also what lies between its underscores. */
static void
add_pieces_of_string(StrMap *pieces, Str string, bool cuts_words)
{
	Str text = lower_case(string);
	Str rest = text;

	for (Str word = take_word(&rest); word.len > 0; word = take_word(&rest))
	{
		/* As in '%s_at' | format(name). */
		if (word.data > text.data && word.data[-1] == '%')
			word = str_rest(word, 1);
		add_piece(pieces, word);
		while (cuts_words && word.len > 0)
		{
			int end = str_find(word, '_');

			add_piece(pieces, str_slice(word, 0, end));
			word = str_rest(word, Min(end + 1, word.len));
		}
	}
}

/* Adds the words of the SQL that touch a tag, as in {{ name }}_at. */
static void
add_pieces_of_sql(StrMap *pieces, Str sql)
{
	int first_end = 0;
	int last_start = sql.len;

	while (first_end < sql.len && is_word_character(sql.data[first_end]))
		first_end++;
	while (last_start > 0 && is_word_character(sql.data[last_start - 1]))
		last_start--;
	add_piece(pieces, lower_case(str_slice(sql, 0, first_end)));
	add_piece(pieces, lower_case(str_rest(sql, last_start)));
}

static void
add_pieces(StrMap *pieces, JinjaTokens tokens)
{
	Tag whole = {tokens, 0, tokens.count};
	bool cuts_words = tag_has_word(whole, "replace") || tag_has_word(whole, "split");

	for (int at = 0; at < tokens.count; at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (tokens.items[at].kind == JINJA_STRING)
			add_pieces_of_string(pieces, tokens.items[at].text, cuts_words);
		else if (tokens.items[at].kind == JINJA_TEXT)
			add_pieces_of_sql(pieces, tokens.items[at].text);
	}
}

static void
read_code(ColumnNames *names, const MacroFacts *macros, Str code, Str package)
{
	JinjaTokens tokens = jinja_tokens(code);

	names->has_all = names->has_all || has_branch_on_any_column(macros, tokens, package);
	add_pieces(names->pieces, tokens);
}

ColumnNames
columns_of_branches(const MacroFacts *macros, const DbtNode *node)
{
	ColumnNames names = {false, strmap_create(128), strmap_create(32)};
	ListCell *cell;

	add_words_of_code(names.words, macros, node);
	add_piece(names.pieces, lower_case(node_str(node, FIELD_NAME)));
	read_code(&names, macros, node_str(node, FIELD_RAW_CODE),
			  node_str(node, FIELD_PACKAGE_NAME));
	foreach(cell, macros_found(macros->own_macros, mentions_in_code(node)))
	{
		const Macro *macro = lfirst(cell);

		read_code(&names, macros, macro->code, macro_package(macro));
	}
	return names;
}

/* Is the name made of nothing but pieces and filler? */
static bool
can_be_put_together(const ColumnNames *names, Str name)
{
	bool *can_end_at = palloc0(sizeof(bool) * (name.len + 1));

	can_end_at[0] = true;
	for (int start = 0; start < name.len; start++)
	{
		if (!can_end_at[start])
			continue;
		can_end_at[start + 1] |= is_filler(name.data[start]);
		for (int end = start + 1; end <= name.len; end++)
			can_end_at[end] |=
				strmap_get(names->pieces, str_slice(name, start, end)) != NOT_FOUND;
	}
	return can_end_at[name.len];
}

bool
has_column(const ColumnNames *names, const char *column)
{
	return names->has_all || has_name(names->words, column) ||
		   (names->pieces && can_be_put_together(names, lower_case(str_from(column))));
}
