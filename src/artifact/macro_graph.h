/*
 * macro_graph.h
 *		Every macro that a piece of Jinja can run, in any branch and at any depth.
 *
 * To ask whether a node can query the warehouse, say:
 *
 *	graph = macro_graph_build(manifest);
 *	search = search_for_mentions(graph, is_query, NULL, WITH_BUILTINS);
 *	if (search_hits(search, mentions_in_code(node))) ...
 *
 * Build the graph and each search once.  A question then costs only as much as its mentions.
 */
#ifndef DBT_STATE_MACRO_GRAPH_H
#define DBT_STATE_MACRO_GRAPH_H

#include "artifact/mentions.h"
#include "util/adjacency.h"

typedef struct MacroGraph MacroGraph;
typedef struct MacroSearch MacroSearch;

typedef bool (*MentionTest)(const Mention *mention, const void *argument);

/* Whether a mention in one of dbt's own macros is put to the test. */
typedef enum SearchedMacros
{
	WITH_BUILTINS,
	WITHOUT_BUILTINS
} SearchedMacros;

/* Reads the Jinja of every macro, which is the costly step.  The manifest must outlive it. */
extern MacroGraph *macro_graph_build(const Manifest *manifest);

/* From the index of each macro to those of the macros that it names.  Higher ones are vars. */
extern const Adjacency *macro_callees(const MacroGraph *graph);

/* The Macros that these Mentions may stand for, with repeats, but not what those call. */
extern List *macros_named(const MacroGraph *graph, const List *mentions);

/* Looks for the macros whose index in the graph's manifest is set in is_wanted. */
extern MacroSearch *search_for_macros(const MacroGraph *graph, const bool *is_wanted);

/* Looks for the mentions that pass the test.  The argument must outlive the search. */
extern MacroSearch *search_for_mentions(const MacroGraph *graph, MentionTest test,
										const void *argument, SearchedMacros searched);

/* Is the mention what the search looks for, or may it stand for a macro that leads there? */
extern bool mention_hits(const MacroSearch *search, const Mention *mention);

/* The same, for any in a list of Mentions. */
extern bool search_hits(const MacroSearch *search, const List *mentions);

/* The Macros that these mentions lead to, and that are wanted or hold a wanted mention. */
extern List *macros_found(const MacroSearch *search, const List *mentions);

/*
 * Of these Mentions and those of the macros that they lead to, lists the ones that pass the
 * test.  The search must come from search_for_mentions.
 */
extern List *mentions_found(const MacroSearch *search, const List *mentions);

#endif
