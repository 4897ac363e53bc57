/*
 * state.h
 *		What changed between two manifests, node by node.
 */
#ifndef DBT_STATE_STATE_H
#define DBT_STATE_STATE_H

#include "state/unseen.h"

/* What dbt's own state: method says of a node. */
typedef struct DbtVerdict
{
	bool is_new;
	Reasons modified;	  /* why state:modified selects the node; 0 if it does not */
	Reasons subselectors; /* which of state:modified.body and its like do */
} DbtVerdict;

/*
 * Answers are worked out when they are first asked for, and kept in the memory context that is
 * current here.  Each DbtNode that the functions below take is one of pr.
 */
extern ManifestPair *manifest_pair_begin(const Manifest *prod, const Manifest *pr);

/* Reads both documents and begins a pair.  Raises if either is NULL or no manifest. */
extern ManifestPair *read_manifest_pair(const Jsonb *prod, const Jsonb *pr);

/* Raises if a field that dbt compares has the wrong type. */
extern DbtVerdict state_verdict(ManifestPair *manifests, const DbtNode *node);

/* Why state:impacted selects the node; 0 if it does not.  REASON_NEW comes alone. */
extern Reasons change_reasons(ManifestPair *manifests, const DbtNode *node);

/* Every Difference from prod's version, which must exist, even those that select nothing. */
extern List *all_differences(ManifestPair *manifests, const DbtNode *node);

/* The macros that changed, and who calls them by dbt's lists. */
extern const struct ListedMacros *listed_macros_of(const ManifestPair *manifests);

/* The macro graphs, the conditions in them, and the vars that changed. */
extern const ProjectFacts *project_facts_of(ManifestPair *manifests);

/*
 * What was done to the node's templates and configs.  It is all zero for a node that is new, or
 * that state:impacted does not select.  It is worked out anew, in the current memory context.
 */
extern CodeEdit code_edit_of(ManifestPair *manifests, const DbtNode *node);

/* What its compiled SQL may have answered otherwise than production.  Takes either version. */
extern ConditionSet conditions_not_shown(ManifestPair *manifests, const DbtNode *node);

/*
 * The on-run-start and on-run-end hooks that were added, removed or edited, or whose macros or
 * vars were.  DbtNodes by id, each as pr has it or else as prod did.
 */
extern List *changed_project_hooks(ManifestPair *manifests);

/*
 * The DbtNodes, by id, that read a var which may have changed unseen: neither digests nor the
 * compiled SQL settle it, nor will a build of the node, if state:impacted selects it anyway.
 */
extern List *unverified_var_readers(ManifestPair *manifests);

/* Did one run of dbt write both manifests?  That mistake looks like a clean result. */
extern bool is_same_invocation(const ManifestPair *manifests);

extern void warn_of_same_invocation(const ManifestPair *manifests);

/* Gives one warning for each seed that has REASON_UNVERIFIABLE. */
extern void warn_of_unverified_seeds(const ManifestPair *manifests);

/* For state:modified: also warns of each seed whose edit only a digest shows. */
extern void warn_of_large_seeds(const ManifestPair *manifests);

#endif
