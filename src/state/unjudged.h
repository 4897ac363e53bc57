/*
 * unjudged.h
 *		The changes that a first build on one target cannot judge.
 */
#ifndef DBT_STATE_UNJUDGED_H
#define DBT_STATE_UNJUDGED_H

#include "state/pair.h"

/* Which macros have an edit, or read a var, in a branch that such a build may not take. */
typedef struct BranchEdits BranchEdits;

extern BranchEdits *branch_edits_find(const ProjectFacts *facts);

/* Each of these takes a node that prod has too, and a pair that is complete for all rules. */
extern bool changes_later_runs(const BranchEdits *edits, const NodePair *pair);
extern bool changes_other_targets(const BranchEdits *edits, const NodePair *pair);
extern bool reads_var_in_branch(const BranchEdits *edits, const NodePair *pair);

/* These need only the pair's facts. */
extern bool changes_project_hook(const NodePair *pair);

/* Does it read a var where the two manifests do not show the result? */
extern bool reads_var_unseen(const NodePair *pair);

#endif
