/*
 * unlisted_macros.h
 *		The changed macros that a node can run, although the manifest does not list them for it.
 */
#ifndef DBT_STATE_UNLISTED_MACROS_H
#define DBT_STATE_UNLISTED_MACROS_H

#include "artifact/macro_graph.h"
#include "state/pair.h"

/* One manifest's macros, and a search for the changed ones among them. */
typedef struct MacroSide
{
	const Manifest *manifest;
	const MacroGraph *graph;
	const MacroSearch *changed; /* NULL if there are none */
} MacroSide;

/* A macro that was removed is found from prod, and one that was added or edited from pr. */
typedef struct UnlistedMacros
{
	MacroSide prod;
	MacroSide pr;
} UnlistedMacros;

/* Takes the list of changed_macros. */
extern UnlistedMacros *unlisted_macros_find(const ManifestPair *manifests, const List *changed);

/* Can one of these Mentions run a macro that the project or a package changed? */
extern bool reaches_changed_macro(const MacroSide *side, const List *mentions);

/* Rules' functions. */
extern void compare_unlisted_macros(NodePair *pair);
extern void compare_naming_macros(NodePair *pair);
extern void compare_machinery_macros(NodePair *pair);

#endif
