/*
 * vars.h
 *		Which vars changed, and which nodes read them.
 */
#ifndef DBT_STATE_VARS_H
#define DBT_STATE_VARS_H

#include "artifact/macro_graph.h"
#include "state/pair.h"

typedef struct VarChanges
{
	bool are_known; /* both manifests have digests */
	List *names;	/* of those that changed, as C strings */
	const MacroSearch *any_read;
	const MacroSearch *changed_read; /* NULL if none is known to have changed */
} VarChanges;

/* Takes the graph of pr. */
extern VarChanges *var_changes_find(const ManifestPair *manifests, const MacroGraph *graph);

/* Each takes a list of Mentions, and looks through macros too. */
extern bool reads_any_var(const VarChanges *vars, const List *mentions);
extern bool reads_changed_var(const VarChanges *vars, const List *mentions);

/* A rule's function. */
extern void compare_var_digests(NodePair *pair);

#endif
