/*
 * jinja.h
 *		Just enough of Jinja to find the calls in a model or a macro.
 */
#ifndef DBT_STATE_JINJA_H
#define DBT_STATE_JINJA_H

#include "util/str.h"

/*
 * What the config() calls in the code pass for a key, spelled so that spacing,
 * quotes and trailing commas make no difference.  NULL if none passes the key.
 */
extern char *config_call_argument(Str code, Str key);

extern bool has_jinja(Str text);

#endif
