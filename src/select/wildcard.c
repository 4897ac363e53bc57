/*
 * wildcard.c
 *		Shell-style patterns, as Python's fnmatch has them.
 *
 * The C library's fnmatch will not do: it follows the locale, reads "[^" and
 * backslashes differently, and cannot be interrupted.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "select/wildcard.h"

int
first_character_length(Str text)
{
	if (!IS_HIGHBIT_SET(text.data[0]))
		return 1;
	return Min(text.len, pg_encoding_mblen(GetDatabaseEncoding(), text.data));
}

static Str
take_character(Str *text)
{
	Str character = str_slice(*text, 0, first_character_length(*text));

	*text = str_rest(*text, character.len);
	return character;
}

/* The length of the set that the pattern starts with, or 0 if its bracket is never closed. */
static int
set_length(Str pattern)
{
	/* A "]" that comes first is a member. */
	int first = pattern.len > 1 && pattern.data[1] == '!' ? 2 : 1;
	Str rest = str_rest(pattern, Min(first + 1, pattern.len));

	return str_has(rest, ']') ? first + 2 + str_find(rest, ']') : 0;
}

/* Takes what stands between the brackets of a set, which is never empty. */
static bool
set_contains(Str members, Str character)
{
	bool negated = members.data[0] == '!';

	members = str_rest(members, negated);
	while (members.len > 0)
	{
		Str low = take_character(&members);
		Str high = low;

		CHECK_FOR_INTERRUPTS();
		if (members.len > 1 && members.data[0] == '-')
		{
			members = str_rest(members, 1);
			high = take_character(&members);
		}
		if (str_compare(low, character) <= 0 && str_compare(character, high) <= 0)
			return !negated;
	}
	return negated;
}

/* Consumes one character of the text, and one element of the pattern other than "*". */
static bool
match_character(Str *pattern, Str *text)
{
	Str character = take_character(text);
	int length = pattern->data[0] == '[' ? set_length(*pattern) : 0;
	Str element;

	if (length == 0)
	{
		element = take_character(pattern);
		return element.data[0] == '?' || str_equal(element, character);
	}
	element = str_slice(*pattern, 1, length - 1);
	*pattern = str_rest(*pattern, length);
	return set_contains(element, character);
}

/* On a mismatch only the latest "*" needs to grow: an earlier one could gain nothing. */
bool
wildcard_match(Str pattern, Str text)
{
	bool after_star = false;
	Str retry_pattern = pattern;
	Str retry_text = text;

	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		if (pattern.len > 0 && pattern.data[0] == '*')
		{
			after_star = true;
			retry_pattern = pattern = str_rest(pattern, 1);
			retry_text = text;
			if (pattern.len == 0)
				return true;
		}
		else if (text.len == 0)
			return pattern.len == 0;
		else if (pattern.len == 0 || !match_character(&pattern, &text))
		{
			if (!after_star)
				return false;
			take_character(&retry_text);
			pattern = retry_pattern;
			text = retry_text;
		}
	}
}
