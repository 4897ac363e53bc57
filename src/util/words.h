/*
 * words.h
 *		The words in some code, for when only its text can tell what it may touch.
 */
#ifndef DBT_STATE_WORDS_H
#define DBT_STATE_WORDS_H

#include "util/json.h"
#include "util/strmap.h"

/* Takes the next word off the text.  It is empty if there is none left. */
extern Str take_word(Str *text);

/* A copy in lower case. */
extern Str lower_case(Str text);

/* A set of words is a StrMap.  Case does not matter in it. */
extern void add_words(StrMap *words, Str text);
extern void add_words_in_json(StrMap *words, Json value);

/* Is each word of the name in the set? */
extern bool has_name(StrMap *words, const char *name);

#endif
