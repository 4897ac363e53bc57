/*
 * str.c
 *		Searching and splitting strings that are not terminated.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/scansup.h"

#include "util/str.h"

bool
str_has_any(Str s, const char *characters)
{
	for (; *characters; characters++)
		if (str_has(s, *characters))
			return true;
	return false;
}

int
str_find_last(Str s, const char *characters)
{
	int position = s.len - 1;

	while (position >= 0 && !strchr(characters, s.data[position]))
	{
		CHECK_FOR_INTERRUPTS();
		position--;
	}
	return position;
}

int
str_search(Str s, Str needle)
{
	for (int position = 0; position + needle.len <= s.len; position++)
	{
		CHECK_FOR_INTERRUPTS();
		if (str_starts_with(str_rest(s, position), needle))
			return position;
	}
	return -1;
}

Str
str_trim(Str s)
{
	while (s.len > 0 && scanner_isspace(s.data[0]))
		s = str_rest(s, 1);
	while (s.len > 0 && scanner_isspace(s.data[s.len - 1]))
		s.len--;
	return s;
}

int
str_split(Str s, const char *separators, Str **parts)
{
	Size capacity = 8;
	int count = 0;
	int start = 0;

	*parts = palloc(capacity * sizeof(Str));
	for (int position = 0; position <= s.len; position++)
	{
		CHECK_FOR_INTERRUPTS();
		if (position < s.len && !strchr(separators, s.data[position]))
			continue;
		if ((Size) count == capacity)
		{
			capacity *= 2;
			*parts = repalloc_huge(*parts, capacity * sizeof(Str));
		}
		(*parts)[count++] = str_slice(s, start, position);
		start = position + 1;
	}
	return count;
}

char *
join_words(const List *words, const char *separator)
{
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	foreach(cell, words)
	{
		CHECK_FOR_INTERRUPTS();
		appendStringInfo(&text, "%s%s", foreach_current_index(cell) > 0 ? separator : "",
						 (char *) lfirst(cell));
	}
	return text.data;
}

char *
quoted_words(const List *words)
{
	return psprintf("\"%s\"", join_words(words, "\", \""));
}

bool
has_word(const List *words, const char *word)
{
	ListCell *cell;

	foreach(cell, words)
	{
		CHECK_FOR_INTERRUPTS();
		if (strcmp(lfirst(cell), word) == 0)
			return true;
	}
	return false;
}
