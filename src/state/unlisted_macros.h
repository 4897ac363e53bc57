/*
 * unlisted_macros.h
 *		The changed macros that a node can run, although the manifest does not list them for it.
 */
#ifndef DBT_STATE_UNLISTED_MACROS_H
#define DBT_STATE_UNLISTED_MACROS_H

#include "artifact/macro_graph.h"
#include "state/node_pair.h"

/* One manifest's macros, and a search for the changed ones among them. */
typedef struct MacroSide
{
	const Manifest *manifest;
	const MacroGraph *graph;
	const MacroSearch *changed; /* NULL if there are none */

	/* Likewise, for those that changed in more than layout.  dbt's own are among these. */
	const MacroSearch *rewritten;
} MacroSide;

/* A macro that was removed is found from prod, and one that was added or edited from pr. */
typedef struct UnlistedMacros
{
	MacroSide prod;
	MacroSide pr;
} UnlistedMacros;

/* Takes the list of changed_macros. */
extern UnlistedMacros *unlisted_macros_find(const ManifestPair *manifests, const List *changed);

/* Can either version's Mentions run a macro that changed in more than comments and layout? */
extern bool reaches_rewritten_macro(const UnlistedMacros *macros, const List *in_prod,
									const List *in_pr);

/* The same, if they also reach one that the project or a package changed. */
extern bool reaches_edited_macro(const UnlistedMacros *macros, const List *in_prod,
								 const List *in_pr);

/* What dbt looks up in pr's macros to build either version of the node. */
extern List *mentions_of_both_machineries(const NodePair *pair);

/* Rules' functions. */
extern void compare_unlisted_macros(NodePair *pair);
extern void compare_naming_macros(NodePair *pair);
extern void compare_machinery_macros(NodePair *pair);

#endif
