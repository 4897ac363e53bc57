/*
 * vars.h
 *		Which vars changed, and which nodes read them.
 */
#ifndef DBT_STATE_VARS_H
#define DBT_STATE_VARS_H

#include "artifact/macro_graph.h"
#include "state/node_pair.h"

typedef struct VarChanges
{
	bool are_known;					  /* both manifests have digests */
	List *names;					  /* of those that changed, as C strings */
	const MacroSearch *any_read;	  /* a search for the mention of any var */
	const MacroSearch *changed_read;  /* for a changed one; NULL if none is known */
	const MacroSearch *branch_on_any; /* for any var that may choose a branch */
} VarChanges;

/* Takes the graph of pr. */
extern VarChanges *var_changes_find(const ManifestPair *manifests, const MacroGraph *graph);

/* Does one of these Mentions read a var, itself or through a macro? */
extern bool reads_any_var(const VarChanges *vars, const List *mentions);

/* The same for a var whose digest changed.  Always false without digests. */
extern bool reads_changed_var(const VarChanges *vars, const List *mentions);

/* Says which var that is, as describe_mention would.  NULL if there is none. */
extern char *describe_changed_var(const VarChanges *vars, const List *mentions);

/*
 * Without digests the value of a var is not known, and it may be Jinja that reads the target.
 * This then says which var may choose a branch, as describe_mention would.  Else NULL.
 */
extern char *describe_branch_on_unknown_var(const VarChanges *vars, const List *mentions);

/* A rule's function. */
extern void compare_var_digests(NodePair *pair);

#endif
