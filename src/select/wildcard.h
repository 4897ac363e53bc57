/*
 * wildcard.h
 *		Shell-style patterns, as Python's fnmatch has them.
 */
#ifndef DBT_STATE_WILDCARD_H
#define DBT_STATE_WILDCARD_H

#include "util/str.h"

/* Does the pattern match the whole text?  The steps are at most the product of the lengths. */
extern bool wildcard_match(Str pattern, Str text);

/* The bytes of the first character of a string that is not empty. */
extern int first_character_length(Str text);

#endif
