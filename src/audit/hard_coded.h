/*
 * hard_coded.h
 *		Finding the relations that a model's code names outright, without compiling it.
 */
#ifndef DBT_STATE_HARD_CODED_H
#define DBT_STATE_HARD_CODED_H

#include "util/str.h"

/*
 * What follows FROM or JOIN and is a qualified name, a quoted name other than a CTE's, or a
 * var(), as pointers to Str.  It passes over comments, strings, function calls and the other
 * uses of the word FROM.  A bare name cannot be told from a CTE that a macro wrote.
 */
extern List *find_hard_coded_relations(Str code);

#endif
