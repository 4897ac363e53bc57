/*
 * conditions.h
 *		What else than its code decides which SQL a template gives.
 */
#ifndef DBT_STATE_CONDITIONS_H
#define DBT_STATE_CONDITIONS_H

#include "artifact/macro_graph.h"

/* Something besides its own code that a template may ask for. */
typedef enum Condition
{
	CONDITION_EARLIER_RUN, /* is_incremental(), and the ways of asking the same by hand */
	CONDITION_TARGET,	   /* target, env_var() and the flags of the command */
	CONDITION_MOMENT,	   /* the clock and the invocation */
	CONDITION_WAREHOUSE,   /* the answer to a query */
	CONDITION_PROJECT,	   /* the graph, the node itself, the order of dispatch */
	CONDITION_PROPERTIES,  /* descriptions, columns and tags, through "model" or "graph" */
	CONDITION_COUNT
} Condition;

/* For each condition, the macros of one manifest that depend on it. */
typedef struct Conditions
{
	const MacroSearch *searches[CONDITION_COUNT];
} Conditions;

/* The result points into the graph. */
extern Conditions *conditions_find(const MacroGraph *graph);

/* Does the mention itself ask for the condition, and not through a macro? */
extern bool is_condition(const Mention *mention, Condition condition);

/* Does one of these Mentions ask for the condition, itself or through any macro? */
static inline bool
depends_on(const Conditions *conditions, Condition condition, const List *mentions)
{
	return search_hits(conditions->searches[condition], mentions);
}

#endif
