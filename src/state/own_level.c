/*
 * own_level.c
 *		What a node's most specific level puts into a config that dbt merges from several.
 *
 * That level may depend on the target.  Knowing what it can give tells its part of the rendered
 * config from the part of the levels beneath, which the manifest records nowhere else.
 */
#include "postgres.h"

#include "artifact/jinja_lexer.h"
#include "state/own_level.h"
#include "util/strmap.h"

/* Here and below, the tokens of an expression are those from start up to but not at end. */
static char *
plain_string(JinjaTokens tokens, int start, int end)
{
	JinjaToken token = jinja_token(tokens, start);

	return end == start + 1 && token.kind == JINJA_STRING ? str_to_cstring(token.text) : NULL;
}

/* Is it made only of strings, env_var() and members of target, so that it is no list? */
static bool
gives_one_string(JinjaTokens tokens, int start, int end)
{
	for (int at = start; at < end; at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (jinja_token_is(tokens, at, "target") && jinja_token_is(tokens, at + 1, "."))
			at += 2;
		else if (jinja_token_is(tokens, at, "[") || (tokens.items[at].kind == JINJA_WORD &&
													 !jinja_token_is(tokens, at, "env_var")))
			return false;
	}
	return true;
}

/* Reads the roles of an expression without an "if".  Returns false if it cannot count them. */
static bool
read_roles(JinjaTokens tokens, int start, int end, List **roles)
{
	int at = start;

	*roles = NIL;
	if (!jinja_token_is(tokens, start, "["))
	{
		*roles = list_make1(plain_string(tokens, start, end));
		return gives_one_string(tokens, start, end);
	}
	do
	{
		int item = at + 1;

		at = jinja_argument_end(tokens, item);
		if (at > item)
			*roles = lappend(*roles, plain_string(tokens, item, at));
	} while (jinja_token_is(tokens, at, ","));

	/* Only "| as_native" may follow the closing bracket. */
	return at + 1 == end || (at + 3 == end && jinja_token_is(tokens, at + 2, "as_native"));
}

/* The position of this word outside all brackets of the expression, or else the end. */
static int
find_keyword(JinjaTokens tokens, int start, int end, const char *keyword)
{
	int depth = jinja_token(tokens, start - 1).depth;

	for (int at = start; at < end; at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (tokens.items[at].depth == depth && jinja_token_is(tokens, at, keyword))
			return at;
	}
	return end;
}

/* The lists that "A if x else B if y else C" can give.  NIL if any is unknown. */
static List *
lists_of_expression(JinjaTokens tokens, int start, int end)
{
	List *lists = NIL;

	while (start < end)
	{
		int value_end = find_keyword(tokens, start, end, "if");
		List *roles;

		if (!read_roles(tokens, start, value_end, &roles))
			return NIL;
		lists = lappend(lists, roles);
		if (value_end == end)
			return lists;
		start = find_keyword(tokens, value_end, end, "else") + 1;
	}
	return NIL;
}

/* For a value in a YAML file.  Only a string that is one whole {{ }} can turn into a list. */
static List *
lists_of_yaml(Json written)
{
	JinjaTokens tokens = jinja_tokens(str_trim(json_str(written)));
	List *roles = NIL;

	if (written.kind == JK_ARRAY)
	{
		foreach_json(item, written)
			roles = lappend(roles, NULL);
		return list_make1(roles);
	}
	if (written.kind != JK_STRING)
		return NIL;
	if (jinja_token_is(tokens, 0, "{{") &&
		find_keyword(tokens, 1, tokens.count, "}}") == tokens.count - 1)
		return lists_of_expression(tokens, 1, tokens.count - 1);
	return str_has(json_str(written), '[') ? NIL : list_make1(list_make1(NULL));
}

/* The position of the value in "key=value", or NOT_FOUND unless the code has just one. */
static int
find_sole_argument(JinjaTokens tokens, Str key)
{
	int found = NOT_FOUND;

	for (int at = 0; at < tokens.count; at++)
	{
		CHECK_FOR_INTERRUPTS();
		if (tokens.items[at].kind != JINJA_WORD || tokens.items[at].depth == 0 ||
			!str_equal(tokens.items[at].text, key) || !jinja_token_is(tokens, at + 1, "="))
			continue;
		if (found != NOT_FOUND)
			return NOT_FOUND;
		found = at + 2;
	}
	return found;
}

/*
 * Maps each member of the dictionary that the code passes as this argument to the position of
 * its value.  Returns NULL unless the argument is one dictionary with plain strings for keys.
 */
static StrMap *
members_passed(JinjaTokens tokens, Str key)
{
	int start = find_sole_argument(tokens, key);
	int at = start;
	StrMap *members = strmap_create(4);

	if (!jinja_token_is(tokens, start, "{"))
		return NULL;
	do
	{
		JinjaToken name = jinja_token(tokens, at + 1);

		if (name.kind == JINJA_STRING && jinja_token_is(tokens, at + 2, ":"))
			strmap_add(members, name.text, at + 3);
		else if (!jinja_token_is(tokens, at + 1, "}"))
			return NULL;
		at = jinja_argument_end(tokens, at + 1);
	} while (jinja_token_is(tokens, at, ","));
	return jinja_argument_end(tokens, start) == at + 1 ? members : NULL;
}

static Str
with_plus(Str member)
{
	return str_from(psprintf("+%.*s", STR_ARGS(member)));
}

List *
lists_added_to_grant(const DbtNode *node, Str privilege)
{
	JinjaTokens tokens = jinja_tokens(node_str(node, FIELD_RAW_CODE));
	StrMap *members = members_passed(tokens, str_from("grants"));
	int value = members ? strmap_get(members, with_plus(privilege)) : NOT_FOUND;
	Json written = json_get(node_field(node, FIELD_UNRENDERED_CONFIG), "grants");

	/* Each release of dbt stores a config() call in its own way, so the code is read. */
	if (value != NOT_FOUND)
		return lists_of_expression(tokens, value, jinja_argument_end(tokens, value));
	if (find_sole_argument(tokens, str_from("grants")) != NOT_FOUND)
		return NIL;
	return lists_of_yaml(json_member(written, with_plus(privilege)));
}

bool
config_call_omits(const DbtNode *node, Str key, Str member)
{
	StrMap *members = members_passed(jinja_tokens(node_str(node, FIELD_RAW_CODE)), key);

	return members && strmap_get(members, member) == NOT_FOUND &&
		   strmap_get(members, with_plus(member)) == NOT_FOUND;
}
