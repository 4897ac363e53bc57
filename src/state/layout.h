/*
 * layout.h
 *		Whether two templates differ only in their comments and their layout.
 */
#ifndef DBT_STATE_LAYOUT_H
#define DBT_STATE_LAYOUT_H

#include "util/str.h"

/* True proves that they give the same SQL in every branch, unless that is put into quotes. */
extern bool differ_only_in_layout(Str before, Str after);

/* The Mentions in those tags of a template that may print into a string or a quoted name. */
extern List *mentions_in_quotes(Str code, Str package);

#endif
