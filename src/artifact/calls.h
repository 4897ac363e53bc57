/*
 * calls.h
 *		The calls to macros that a manifest from dbt 2 leaves out.
 */
#ifndef DBT_STATE_CALLS_H
#define DBT_STATE_CALLS_H

#include "artifact/manifest.h"

typedef struct CallFinder CallFinder;

/* NULL, which finds nothing, if the manifest lists its calls itself. */
extern CallFinder *call_finder_create(const Manifest *manifest);

/* The indexes of the macros that the code may call. */
extern List *find_calls(const CallFinder *finder, Str code);

/* The same for a node's code and hooks. */
extern List *find_calls_of_node(const CallFinder *finder, const DbtNode *node);

#endif
