/*
 * inherited.h
 *		The changes that a node takes from a parent whose rows dbt does not build.
 */
#ifndef DBT_STATE_INHERITED_H
#define DBT_STATE_INHERITED_H

#include "state/pair.h"

/*
 * Is it an ephemeral model, a function or a source?  dbt builds no rows for those, so a change
 * in one shows only in the nodes that read it.
 */
extern bool is_judged_by_its_readers(const DbtNode *node);

/*
 * Takes the indexes of the pr nodes that are judged by their readers and changed in
 * themselves.  Returns a flag for each pr node.  It is set for those, and for each ephemeral
 * model or function that reads a flagged node.
 */
extern bool *spread_inherited_changes(const Manifest *pr, List *changed);

/* Rules' functions. */
extern void inherit_from_ephemerals(NodePair *pair);
extern void inherit_from_sources(NodePair *pair);
extern void inherit_from_functions(NodePair *pair);
extern void compare_parents_under_same_code(NodePair *pair);
extern void compare_parents_event_times(NodePair *pair);

#endif
