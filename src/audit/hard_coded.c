/*
 * hard_coded.c
 *		Finding the relations that a model's code names outright, without compiling it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "audit/hard_coded.h"
#include "util/strmap.h"

typedef enum TokenKind
{
	TOKEN_END,
	TOKEN_WORD,
	TOKEN_QUOTED_NAME,
	TOKEN_EXPRESSION, /* {{ ... }} */
	TOKEN_OTHER		  /* a string, or one character */
} TokenKind;

/*
 * Reads SQL that still has its Jinja.  It never fails: what is not closed runs to the end.  A
 * copy of it looks ahead.
 */
typedef struct Lexer
{
	Str code;
	int position; /* just after the token */
	TokenKind kind;
	Str token;
} Lexer;

static inline bool
is_identifier_character(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
		   c == '_' || c == '$' || IS_HIGHBIT_SET(c);
}

/* A zero byte stands for whatever lies past the end. */
static inline char
character_at(Str code, int position)
{
	return (char) (position < code.len ? code.data[position] : '\0');
}

/* The position after the next terminator, which is one or two characters, or else the end. */
static int
skip_past(Str code, int position, const char *terminator)
{
	while (position < code.len)
	{
		CHECK_FOR_INTERRUPTS();
		position += str_find(str_rest(code, position), terminator[0]) + 1;
		if (terminator[1] == '\0')
			break;
		if (character_at(code, position) == terminator[1])
			return position + 1;
	}
	return Min(position, code.len);
}

/* The position after the closing quote.  Jinja inside a string may have quotes of its own. */
static int
skip_string(Str code, int position)
{
	while (position < code.len && code.data[position] != '\'')
	{
		CHECK_FOR_INTERRUPTS();
		if (code.data[position] == '{' && character_at(code, position + 1) == '{')
			position = skip_past(code, position + 2, "}}");
		else
			position++;
	}
	return Min(position + 1, code.len);
}

/* Passes over white space, comments and Jinja's statements. */
static inline int
skip_blanks(Str code, int position)
{
	while (position < code.len)
	{
		char first = code.data[position];
		char second = character_at(code, position + 1);

		if ((unsigned char) first <= ' ')
			position++;
		else if (first == '-' && second == '-')
			position = skip_past(code, position + 2, "\n");
		else if (first == '/' && second == '*')
			position = skip_past(code, position + 2, "*/");
		else if (first == '{' && (second == '#' || second == '%'))
			position = skip_past(code, position + 2, second == '#' ? "#}" : "%}");
		else
			break;
	}
	return position;
}

/* Moves to the next token, and returns false if that is the end. */
static inline bool
next_token(Lexer *lexer)
{
	Str code = lexer->code;
	int start = skip_blanks(code, lexer->position);
	char first = character_at(code, start);
	int end = start + 1;

	CHECK_FOR_INTERRUPTS();
	lexer->kind = TOKEN_OTHER;
	if (is_identifier_character(first))
	{
		lexer->kind = TOKEN_WORD;
		while (end < code.len && is_identifier_character(code.data[end]))
			end++;
	}
	else if (start == code.len)
	{
		lexer->kind = TOKEN_END;
		end = start;
	}
	else if (first == '"' || first == '`')
	{
		lexer->kind = TOKEN_QUOTED_NAME;
		end = skip_past(code, end, first == '"' ? "\"" : "`");
	}
	else if (first == '{' && character_at(code, end) == '{')
	{
		lexer->kind = TOKEN_EXPRESSION;
		end = skip_past(code, end + 1, "}}");
	}
	else if (first == '\'')
		end = skip_string(code, end);

	lexer->token = str_slice(code, start, end);
	lexer->position = end;
	return lexer->kind != TOKEN_END;
}

static inline bool
is_keyword(Str token, const char *keyword)
{
	return str_equal_nocase(token, str_from(keyword));
}

/* Can the token stand between the dots of a qualified name? */
static bool
is_name_part(const Lexer *lexer)
{
	return lexer->kind != TOKEN_END && lexer->kind != TOKEN_OTHER;
}

/* Takes a {{ ... }} token.  Does it open with a call of var()? */
static bool
is_var_call(Str expression)
{
	Str inside = str_rest(expression, 2);

	if (str_starts_with(inside, str_from("-")))
		inside = str_rest(inside, 1);
	inside = str_trim(inside);
	return str_starts_with(inside, str_from("var")) &&
		   str_starts_with(str_trim(str_rest(inside, 3)), str_from("("));
}

/* Takes the lexer at FROM or JOIN.  The result is empty unless a hard-coded name follows. */
static Str
relation_after(Lexer lexer)
{
	Str none = {"", 0};
	Lexer first;
	Str name;

	next_token(&lexer);
	if (is_keyword(lexer.token, "only"))
		next_token(&lexer);
	if (!is_name_part(&lexer))
		return none;
	first = lexer;
	name = first.token;

	while (next_token(&lexer) && str_is(lexer.token, ".") && next_token(&lexer) &&
		   is_name_part(&lexer))
		name.len = (int) (lexer.token.data + lexer.token.len - name.data);
	if (str_is(lexer.token, "("))
		return none;
	if (name.len > first.token.len || first.kind == TOKEN_QUOTED_NAME ||
		(first.kind == TOKEN_EXPRESSION && is_var_call(name)))
		return name;
	return none;
}

/* The quoted names that stand before "AS (" or a list of columns, as a CTE's does. */
static StrMap *
find_quoted_ctes(Str code)
{
	StrMap *names = strmap_create(0);

	for (Lexer lexer = {.code = code}; next_token(&lexer);)
	{
		Lexer ahead = lexer;

		if (lexer.kind != TOKEN_QUOTED_NAME)
			continue;
		while (next_token(&ahead) &&
			   (is_keyword(ahead.token, "as") || is_keyword(ahead.token, "not") ||
				is_keyword(ahead.token, "materialized")))
			CHECK_FOR_INTERRUPTS();
		if (str_is(ahead.token, "("))
			strmap_add(names, lexer.token, 0);
	}
	return names;
}

/* The functions whose arguments are separated by the word FROM. */
static bool
takes_from(Str function)
{
	return is_keyword(function, "extract") || is_keyword(function, "substring") ||
		   is_keyword(function, "trim") || is_keyword(function, "overlay");
}

List *
find_hard_coded_relations(Str code)
{
	Lexer lexer = {.code = code};
	List *calls = NIL; /* the depths of the open calls to functions that take FROM */
	StrMap *ctes = NULL;
	List *relations = NIL;
	int depth = 0;

	for (Str previous = {"", 0}; next_token(&lexer); previous = lexer.token)
	{
		bool is_in_call = calls != NIL && llast_int(calls) == depth;
		Str name;

		if (lexer.token.data[0] == '(')
		{
			depth++;
			if (takes_from(previous))
				calls = lappend_int(calls, depth);
		}
		else if (lexer.token.data[0] == ')')
		{
			depth--;
			if (is_in_call)
				calls = list_delete_last(calls);
		}
		if (!is_keyword(lexer.token, "join") &&
			(!is_keyword(lexer.token, "from") || is_in_call ||
			 is_keyword(previous, "distinct")))
			continue;

		name = relation_after(lexer);
		if (name.len == 0)
			continue;
		if (ctes == NULL && (name.data[0] == '"' || name.data[0] == '`'))
			ctes = find_quoted_ctes(code);
		if (ctes == NULL || strmap_get(ctes, name) == NOT_FOUND)
			relations = lappend(relations, memcpy(palloc(sizeof(name)), &name, sizeof(name)));
	}
	return relations;
}
