/*
 * jinja.h
 *		What the config() calls in a model or a macro pass.
 */
#ifndef DBT_STATE_JINJA_H
#define DBT_STATE_JINJA_H

#include "util/str.h"

/* What the config() calls of some code pass for one key. */
typedef struct ConfigArgument
{
	/*
	 * The value in a form that is only for comparing, or NULL if none is passed.  Spacing, the
	 * kind of quotes and trailing commas make no difference to it.
	 */
	char *spelling;
	bool is_computed; /* it names a variable or a macro */
} ConfigArgument;

/*
 * Finds each "key=value" among the arguments of the code's config() calls, in every branch.  A
 * dictionary that is passed whole, as in config({"key": 1}), is not looked into.
 */
extern ConfigArgument config_argument(Str code, Str key);

/* Does it hold "{{" or "{%"?  A comment alone does not count. */
extern bool has_jinja(Str text);

#endif
