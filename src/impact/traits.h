/*
 * traits.h
 *		What a node's Jinja and config can do that its compiled SQL does not show.
 */
#ifndef DBT_STATE_TRAITS_H
#define DBT_STATE_TRAITS_H

#include "impact/hooks.h"
#include "state/conditions.h"

/* The macros of one manifest. */
typedef struct MacroFacts
{
	const MacroGraph *graph;
	const Conditions *conditions;
	const MacroSearch *own_macros; /* those of the project and its packages */
	HookReader *hooks;
} MacroFacts;

typedef struct NodeTraits
{
	bool has_hidden_branch; /* another run or target may compile it to other SQL */
	bool asks_warehouse;
	bool reads_project; /* its own config, say, or the graph */

	/* By a hook, a header, or a materialization or strategy of the project's own. */
	bool may_be_rewritten;
} NodeTraits;

/* The graph may be NULL, and then so must the conditions be.  Both are the manifest's. */
extern MacroFacts macro_facts_find(const Manifest *manifest, const MacroGraph *graph,
								   const Conditions *conditions);

extern NodeTraits node_traits(const MacroFacts *macros, const DbtNode *node);

/* One of those, for less work. */
extern bool asks_warehouse(const MacroFacts *macros, const DbtNode *node);

/* Adds to a set of words those of the node's code, and of each macro that it can run. */
extern void add_words_of_code(StrMap *words, const MacroFacts *macros, const DbtNode *node);

typedef enum HookTime
{
	HOOKS_BEFORE, /* the SELECT: its pre-hooks and its header */
	HOOKS_BEFORE_AND_AFTER
} HookTime;

/* The same for the node's hooks. */
extern void add_words_of_hooks(StrMap *words, const MacroFacts *macros, const DbtNode *node,
							   HookTime time);

/* Could a branch of that code read columns without naming them, as * and UNION do? */
extern bool branch_reads_unnamed_columns(const MacroFacts *macros, const DbtNode *node);

#endif
