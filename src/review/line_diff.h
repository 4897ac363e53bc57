/*
 * line_diff.h
 *		The lines in which two texts differ.
 */
#ifndef DBT_STATE_LINE_DIFF_H
#define DBT_STATE_LINE_DIFF_H

#include "util/str.h"

/*
 * As C strings, each with "-" or "+" in front, and with "..." between hunks.  Blank lines and
 * unchanged ones are left out.
 */
extern List *changed_lines(Str before, Str after);

/*
 * Keeps the first lines of each sign, so that a long removal cannot hide what replaces it.
 * Adds the number of the others to "omitted".
 */
extern List *shortened_lines(const List *lines, int *omitted);

#endif
