/*
 * jinja.h
 *		Just enough of Jinja to find the calls in a model or a macro.
 */
#ifndef DBT_STATE_JINJA_H
#define DBT_STATE_JINJA_H

#include "nodes/pg_list.h"

#include "util/str.h"

/*
 * What the config() calls in the code pass for a key, spelled so that spacing,
 * quotes and trailing commas make no difference.  NULL if none passes the key.
 */
extern char *config_call_argument(Str code, Str key);

/* The names that the code calls or dispatches to, as pointers to Str. */
extern List *called_names(Str code);

extern bool has_jinja(Str text);

#endif
