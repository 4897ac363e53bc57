/*
 * inherited.h
 *		The changes that a node takes from a parent whose rows dbt does not build.
 */
#ifndef DBT_STATE_INHERITED_H
#define DBT_STATE_INHERITED_H

#include "state/pair.h"

/* Ephemeral models, functions and sources: no comparison of their own can show a change. */
extern bool is_judged_by_its_readers(const DbtNode *node);

/*
 * Takes the indexes of the pr nodes of that sort which changed in themselves.  Returns a flag
 * for each pr node, which is set for those and for the others of that sort that read them.
 */
extern bool *spread_inherited_changes(const Manifest *pr, List *changed);

/* Rules' functions. */
extern void inherit_from_ephemerals(NodePair *pair);
extern void inherit_from_sources(NodePair *pair);
extern void inherit_from_functions(NodePair *pair);
extern void compare_parents_under_same_code(NodePair *pair);
extern void compare_parents_event_times(NodePair *pair);

#endif
