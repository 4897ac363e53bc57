/*
 * words.h
 *		The words in some code, for when only its text can tell what it may touch.
 */
#ifndef DBT_STATE_WORDS_H
#define DBT_STATE_WORDS_H

#include "util/json.h"
#include "util/strmap.h"

/* A word is a run of letters, digits, underscores and characters outside ASCII. */
static inline bool
is_word_character(char c)
{
	return isalnum((unsigned char) c) || c == '_' || IS_HIGHBIT_SET(c);
}

/* Takes the next word off the front of the text.  It is empty if there is none left. */
extern Str take_word(Str *text);

/* Makes a terminated copy, with the letters of ASCII in lower case. */
extern Str lower_case(Str text);

/* Adds each word of the text to a set of words, which keeps them in lower case. */
extern void add_words(StrMap *words, Str text);

/* The same for every string in the value, at any depth.  The keys of objects do not count. */
extern void add_words_in_json(StrMap *words, Json value);

/*
 * Could the code that gave these words hold the name?  It could if each word of the name is in
 * the set, so "order items" needs both "order" and "items".
 */
extern bool has_name(StrMap *words, const char *name);

#endif
