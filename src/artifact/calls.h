/*
 * calls.h
 *		The calls to macros that a manifest from dbt 2 leaves out.
 */
#ifndef DBT_STATE_CALLS_H
#define DBT_STATE_CALLS_H

#include "artifact/manifest.h"

typedef struct CallFinder CallFinder;

/* NULL, which finds nothing, if the manifest lists its calls itself or they are not wanted. */
extern CallFinder *call_finder_create(const Manifest *manifest, bool is_wanted);

/* The indexes of the macros that the code may call. */
extern List *find_calls(const CallFinder *finder, Str code);

#endif
