/*
 * sources.h
 *		Whether a source names another table than it did.
 */
#ifndef DBT_STATE_SOURCES_H
#define DBT_STATE_SOURCES_H

#include "state/pair.h"

/* Does it, or may it in production? */
extern bool names_another_table(const NodePair *pair);

/* The Mentions in how its name is written, if that or a var in it was edited.  Else NIL. */
extern List *mentions_in_edited_location(const NodePair *pair);

/* A rule's function. */
extern void compare_rendered_location(NodePair *pair);

#endif
