/*
 * conditions.h
 *		What else than its code decides which SQL a template gives.
 */
#ifndef DBT_STATE_CONDITIONS_H
#define DBT_STATE_CONDITIONS_H

#include "artifact/macro_graph.h"

/* Something besides its own code that a template may ask for.  docs/rendering.md lists them. */
typedef enum Condition
{
	CONDITION_ENVIRONMENT = 1 << 0, /* what CI does not share with production */
	CONDITION_TARGET = 1 << 1,		/* the target's name and schema */
	CONDITION_EARLIER_RUN = 1 << 2, /* is_incremental(), and the ways of asking that by hand */
	CONDITION_COMMAND = 1 << 3,		/* flags.WHICH, in which a compile differs from a build */
	CONDITION_CLOCK = 1 << 4,		/* the time and the id of the invocation */
	CONDITION_WAREHOUSE = 1 << 5,	/* the answer to a query */
	CONDITION_PROJECT = 1 << 6,		/* the graph, the node itself, the order of dispatch */
	CONDITION_PROPERTIES = 1 << 7,	/* descriptions, columns and tags, through model or graph */
	CONDITION_OWN_RELATION = 1 << 8 /* "this", which exists in production and not in CI */
} Condition;

#define CONDITION_COUNT 9

typedef uint32 ConditionSet;

/*
 * What a compile may answer otherwise than production does.  The command is not among these,
 * because CI's build has the right one.
 */
#define UNSHOWN_BY_ANY_COMPILE CONDITION_ENVIRONMENT
#define UNSHOWN_BY_PLAIN_COMPILE \
	(CONDITION_ENVIRONMENT | CONDITION_TARGET | CONDITION_EARLIER_RUN)

/* For each condition, the macros of one manifest that depend on it. */
typedef struct Conditions Conditions;

/*
 * Takes a manifest's graph, and the set of the environment variables that are known to be as
 * in production.  The result points into both.
 */
extern Conditions *conditions_find(const MacroGraph *graph, StrMap *shared_variables);

/* Does one of these Mentions ask for one of the conditions, itself or through any macro? */
extern bool can_ask_for(const Conditions *conditions, ConditionSet wanted,
						const List *mentions);

/* Says what asks for the first of them that any does, as describe_mention would.  Else NULL. */
extern char *describe_dependence(const Conditions *conditions, ConditionSet wanted,
								 const List *mentions);

/* The first of these Mentions that asks for it itself, or chooses a branch by it, or NULL. */
extern const Mention *own_branch_on(const Conditions *conditions, Condition condition,
									const List *mentions);

/* The Macros that these Mentions lead to, and that ask for it themselves. */
extern List *macros_asking_for(const Conditions *conditions, Condition condition,
							   const List *mentions);

/* As dbt_state_conditions shows it. */
extern const char *condition_name(Condition condition);

#endif
