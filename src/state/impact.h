/*
 * impact.h
 *		Changes that can alter the data, and that dbt does not look for.
 */
#ifndef DBT_STATE_IMPACT_H
#define DBT_STATE_IMPACT_H

#include "state/rules.h"

/* Must run before the rules below are applied. */
extern void find_impact(Comparison *comparison);

extern void compare_naming_macros(NodePair *pair);
extern void compare_materialization_macros(NodePair *pair);
extern void compare_inlined(NodePair *pair);
extern void compare_parents_under_same_code(NodePair *pair);
extern void compare_unverifiable(NodePair *pair);

#endif
