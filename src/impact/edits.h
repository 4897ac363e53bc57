/*
 * edits.h
 *		What the edit to a node itself leaves for its compiled SQL to settle, and what not.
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
	bool is_own;		 /* not only that of an ephemeral model, a source or a function */
	bool changes_code;	 /* one side's compiled SQL cannot stand for the other's */
	bool may_change_sql; /* that is not likely, but both are compared where both are there */

	/* Why no comparison of SQL can tell what happens to its data. */
	const char *doubt;

	/* Why it must be built to be checked, although its data stays the same. */
	const char *need_to_build;
} Edit;

/* Takes a node of pr. */
extern Edit edit_of(ManifestPair *manifests, const Project *pr, const DbtNode *node);

/* Did its hooks change, or the macros or vars in them? */
extern bool changes_hooks(ManifestPair *manifests, const DbtNode *prod, const DbtNode *node);

#endif
