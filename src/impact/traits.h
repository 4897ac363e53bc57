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
	bool asks_warehouse; /* its SQL depends on the answer to a query, as with dbt_utils.star */
	bool reads_project;	 /* its own config, say, or the graph */

	/* A hook, a header, or a materialization or strategy of the project's own can write. */
	bool may_be_rewritten;
} NodeTraits;

/*
 * Takes the manifest's graph and conditions, and works out either if it is NULL.  Conditions
 * can only be given with their graph.
 */
extern MacroFacts macro_facts_find(const Manifest *manifest, const MacroGraph *graph,
								   const Conditions *conditions);

/* Reads the node's Jinja anew at each call. */
extern NodeTraits node_traits(const MacroFacts *macros, const DbtNode *node);

/* The trait of that name alone, for less work. */
extern bool asks_warehouse(const MacroFacts *macros, const DbtNode *node);

/* Adds to a set of words those of the node's code, and of each macro that it can run. */
extern void add_words_of_code(StrMap *words, const MacroFacts *macros, const DbtNode *node);

/* The same for its hooks and its sql_header. */
extern void add_words_of_hooks(StrMap *words, const MacroFacts *macros, const DbtNode *node);

/* The same for only those that run before its SELECT. */
extern void add_words_of_early_hooks(StrMap *words, const MacroFacts *macros,
									 const DbtNode *node);

/* The templates of its hooks and its header, as C strings.  For a project's hook, its code. */
extern List *hook_templates(const DbtNode *node);

/* Can one of those write?  See hooks.h. */
extern bool has_hook_that_writes(const MacroFacts *macros, const DbtNode *node);

#endif
