/*
 * unjudged.h
 *		The changes that a first build on one target cannot judge.
 */
#ifndef DBT_STATE_UNJUDGED_H
#define DBT_STATE_UNJUDGED_H

#include "state/pair.h"

/* Which macros have an edit, or read a var, in a branch that such a build may not take. */
typedef struct BranchEdits BranchEdits;

/* Splits each macro of the project that depends on a condition.  The facts must outlive it. */
extern BranchEdits *branch_edits_find(const ProjectFacts *facts);

/*
 * The next three take a node that prod has too, in a pair that is complete for all rules.
 * This one answers edits_incremental_branch of state.h.
 */
extern bool changes_later_runs(const BranchEdits *edits, const NodePair *pair);

/* Answers edits_target_branch of state.h. */
extern bool changes_other_targets(const BranchEdits *edits, const NodePair *pair);

/* Does it read any var where a first build on CI's target may not? */
extern bool reads_var_in_branch(const BranchEdits *edits, const NodePair *pair);

/*
 * Was an on-run-start or on-run-end hook edited, or its macros or vars?  This and the next
 * need only the pair's facts.
 */
extern bool changes_project_hook(const NodePair *pair);

/* Does it read a var where the two manifests do not show the result? */
extern bool reads_var_unseen(const NodePair *pair);

#endif
