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
	/* Spacing, quotes and trailing commas make no difference to it.  NULL if none is passed. */
	char *spelling;
	bool is_computed; /* it names a variable or a macro */
	int item_count;	  /* a list counts for its items, and anything else for one */
} ConfigArgument;

extern ConfigArgument config_argument(Str code, Str key);

extern bool has_jinja(Str text);

#endif
