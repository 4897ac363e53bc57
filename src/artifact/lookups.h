/*
 * lookups.h
 *		The macros that dbt looks up by name for a node, and that no code calls.
 *
 * Each function returns a list of Mentions.
 */
#ifndef DBT_STATE_LOOKUPS_H
#define DBT_STATE_LOOKUPS_H

#include "artifact/mentions.h"

/*
 * What dbt looks up to build the node: its materialization, its strategy, and the macros that
 * the adapter runs around them.  NIL for a node that is never run.
 */
extern List *mentions_of_machinery(const Manifest *manifest, const DbtNode *node);

/* The macros that give the node's relation its name. */
extern List *mentions_of_naming(const Manifest *manifest, const DbtNode *node);

#endif
