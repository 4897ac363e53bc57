/*
 * edits.h
 *		Whether comparing compiled SQL can settle the edit to a node.
 *
 * Private to this folder.
 */
#ifndef DBT_STATE_IMPACT_EDITS_H
#define DBT_STATE_IMPACT_EDITS_H

#include "impact/project.h"

/* All false or NULL for a node that is new, or that state:impacted does not select. */
typedef struct NodeEdit
{
	/* The node itself changed, and not only an ephemeral model, source or function in it. */
	bool is_own;

	/* Its SQL may have changed, so one side's renderings cannot stand for the other's. */
	bool changes_code;

	/* Its renderings can differ only through the edit, so each side is to use its own. */
	bool is_repeatable;

	/* Why no comparison of SQL can tell what happens to its data. */
	const char *doubt;

	/* Why it must be built to be checked, although its data stays the same. */
	const char *need_to_build;

	CodeEdit code; /* less its configs */
} NodeEdit;

/* Takes a node of pr.  The texts are in the project's memory context. */
extern NodeEdit edit_of(ManifestPair *manifests, const Project *pr, const DbtNode *node);

#endif
