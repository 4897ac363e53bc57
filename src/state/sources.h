/*
 * sources.h
 *		Whether a source names another table than it did.
 */
#ifndef DBT_STATE_SOURCES_H
#define DBT_STATE_SOURCES_H

#include "state/pair.h"

/* Does a source name another table than before, other than by the choice of a target? */
extern bool names_another_table(const NodePair *pair);

/* Was its database or schema rewritten, in a way that depends on the target? */
extern bool edits_location_by_target(const NodePair *pair);

/* A rule's function, for a place that is written as before, and comes out otherwise. */
extern void compare_rendered_location(NodePair *pair);

#endif
