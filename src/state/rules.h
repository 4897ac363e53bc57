/*
 * rules.h
 *		The one table of what counts as a change, for each kind of node.
 */
#ifndef DBT_STATE_RULES_H
#define DBT_STATE_RULES_H

#include "state/pair.h"

/*
 * Applies the rules for the node's kind that count for any of the audience, and returns the
 * Differences in the order of the table.
 */
extern List *apply_rules(NodePair pair, Audience audience);

/* The sub-selectors that have a rule for this kind of node. */
extern Reasons subselectors_for(NodeKind kind);

#endif
