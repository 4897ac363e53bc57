/*
 * words.c
 *		The words in some code.
 */
#include "postgres.h"

#include "utils/formatting.h"

#include "util/words.h"

Str
take_word(Str *text)
{
	int start = 0;
	int end;
	Str word;

	CHECK_FOR_INTERRUPTS();
	while (start < text->len && !is_word_character(text->data[start]))
		start++;
	for (end = start; end < text->len && is_word_character(text->data[end]);)
		end++;
	word = str_slice(*text, start, end);
	*text = str_rest(*text, end);
	return word;
}

Str
lower_case(Str text)
{
	return (Str){asc_tolower(text.data, text.len), text.len};
}

void
add_words(StrMap *words, Str text)
{
	text = lower_case(text);
	for (Str word = take_word(&text); word.len > 0; word = take_word(&text))
		strmap_add(words, word, 0);
}

void
add_words_in_json(StrMap *words, Json value)
{
	check_stack_depth();
	add_words(words, json_str(value));
	foreach_json(item, value)
		add_words_in_json(words, item.value);
}

bool
has_name(StrMap *words, const char *name)
{
	Str text = lower_case(str_from(name));

	for (Str word = take_word(&text); word.len > 0; word = take_word(&text))
		if (strmap_get(words, word) == NOT_FOUND)
			return false;
	return true;
}
