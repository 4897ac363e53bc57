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
	bool has_hidden_branch; /* production may run other SQL than any of its renderings */
	bool asks_for_command;	/* flags.WHICH, which a compile answers otherwise than a build */
	bool asks_warehouse; /* its SQL depends on the answer to a query, as with dbt_utils.star */
	bool reads_clock;	 /* in its Jinja */
	bool reads_project;	 /* its own config, say, or the graph */
	bool reads_properties; /* such as descriptions and tags */

	/* A hook, a header, or a materialization or strategy of the project's own can write. */
	bool may_be_rewritten;
} NodeTraits;

extern MacroFacts macro_facts_find(const Manifest *manifest, const MacroGraph *graph,
								   const Conditions *conditions);

/* Takes the conditions that its renderings do not show.  It reads the Jinja anew at each call.
 */
extern NodeTraits node_traits(const MacroFacts *macros, const DbtNode *node,
							  ConditionSet unshown);

/* The trait of that name alone, for less work. */
extern bool may_be_rewritten(const MacroFacts *macros, const DbtNode *node);

/* What in the node's code asks for one of the conditions, or NULL.  See describe_dependence. */
extern char *describe_condition(const MacroFacts *macros, const DbtNode *node,
								ConditionSet conditions);

/* Names the hook or the materialization by which it may be rewritten. */
extern char *describe_writer(const MacroFacts *macros, const DbtNode *node);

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
