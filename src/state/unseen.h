/*
 * unseen.h
 *		The edits that neither the two renderings nor a build in CI can show.
 */
#ifndef DBT_STATE_UNSEEN_H
#define DBT_STATE_UNSEEN_H

#include "state/conditions.h"
#include "state/node_pair.h"

/* Why a person must read an edit. */
typedef struct UnseenEdit
{
	const char *cause;	   /* it names the line or the macro; NULL if nothing is unseen */
	bool is_in_later_runs; /* and not in what CI does otherwise than production */
} UnseenEdit;

/* What was done to a node, as far as its templates and configs tell. */
typedef struct CodeEdit
{
	bool may_change_sql;	/* by more than comments and layout */
	bool changes_hooks;		/* or the macros or vars in them; sql_header counts as one */
	bool changes_machinery; /* the macros that build it, or their vars */
	bool is_renamed;		/* production will build it under another name */
	bool may_be_renamed;	/* a naming macro changed, and no rendering shows what that does */
	List *configs;			/* the keys of those that came out otherwise, as C strings */

	/* Where it may have changed a branch on flags.WHICH, which only a build shows.  Or NULL. */
	const char *command_branch;

	UnseenEdit unseen;
} CodeEdit;

/* Each of these takes a node that prod has too, in a pair that has its facts. */

/* Did dbt compile both versions as production? */
extern bool is_rendered_as_production(const NodePair *pair);

/* The conditions that its compiled SQL may have answered otherwise than production will. */
extern ConditionSet unshown_conditions(const NodePair *pair);

/* A rule's function, for a relation that moves although no config says so. */
extern void compare_rendered_relation(NodePair *pair);

/* Takes the reasons for which state:impacted selects the node. */
extern CodeEdit find_code_edit(const NodePair *pair, Reasons reasons);

/* Was an on-run-start or on-run-end hook edited, or its macros or vars? */
extern bool changes_project_hook(const NodePair *pair);

/* Does it read a var where its compiled SQL does not show the result? */
extern bool reads_var_unseen(const NodePair *pair);

/* The same, where a build in CI would not show it either. */
extern bool reads_var_in_branch(const NodePair *pair);

#endif
