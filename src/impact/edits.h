/*
 * edits.h
 *		Whether comparing compiled SQL can settle the edit to a node.
 *
 * Private to this folder.
 */
#ifndef DBT_STATE_EDITS_H
#define DBT_STATE_EDITS_H

#include "impact/project.h"
#include "state/state.h"

/* All false or NULL for a node that is new, or that state:impacted does not select. */
typedef struct Edit
{
	/* The node itself changed, and not only an ephemeral model, source or function that it
	 * uses. */
	bool is_own;

	/* Its code changed, so one side's compiled SQL cannot stand for the other's. */
	bool changes_code;

	/* Its two compiled texts can differ only through the edit, so each side is to use its own.
	 */
	bool may_change_sql;

	/* Why no comparison of SQL can tell what happens to its data. */
	const char *doubt;

	/* Why it must be built to be checked, although its data stays the same. */
	const char *need_to_build;
} Edit;

/* Takes a node of pr.  The texts may be in the current memory context. */
extern Edit edit_of(ManifestPair *manifests, const Project *pr, const DbtNode *node);

/* Did its hooks change, or the macros or vars in them? */
extern bool changes_hooks(ManifestPair *manifests, const DbtNode *prod, const DbtNode *node);

#endif
