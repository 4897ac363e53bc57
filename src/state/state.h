/*
 * state.h
 *		What changed between two manifests, node by node.
 */
#ifndef DBT_STATE_STATE_H
#define DBT_STATE_STATE_H

#include "artifact/manifest.h"

/* In the order in which the "reasons" column lists them. */
typedef enum Reason
{
	REASON_NEW = 1 << 0,
	REASON_BODY = 1 << 1,
	REASON_CONFIGS = 1 << 2,
	REASON_RELATION = 1 << 3,
	REASON_PERSISTED_DESCRIPTIONS = 1 << 4,
	REASON_MACROS = 1 << 5,
	REASON_CONTRACT = 1 << 6,
	REASON_FQN = 1 << 7,
	REASON_PROPERTIES = 1 << 8,

	/* Only state:impacted has these. */
	REASON_DEFINITION = 1 << 9,
	REASON_NAMING_MACRO = 1 << 10,
	REASON_MATERIALIZATION_MACRO = 1 << 11,
	REASON_INLINED = 1 << 12,
	REASON_PARENTS = 1 << 13,
	REASON_UNVERIFIABLE = 1 << 14
} Reason;

typedef uint32 Reasons;

/* What a rule counts for. */
typedef enum SeenBy
{
	SEEN_BY_MODIFIED = 1 << 0,
	SEEN_BY_SUBSELECTOR = 1 << 1, /* the one named like the rule's reason */
	SEEN_BY_IMPACTED = 1 << 2,	  /* beyond what state:modified sees */
	SEEN_BY_CHANGES = 1 << 3
} SeenBy;

typedef uint32 Audience;

typedef struct Verdict
{
	bool is_new;
	Reasons modified;	  /* why state:modified selects the node; 0 if it does not */
	Reasons subselectors; /* which of state:modified.body and its like do */
} Verdict;

typedef struct Comparison
{
	const Manifest *prod;
	const Manifest *pr;
	struct MacroChanges *macros;

	/* Set by find_impact. */
	List *changed_governors;  /* the naming and materialization Macros that changed */
	bool *changed_ephemerals; /* by the index of the pr node */

	/* By the index of the pr node, and filled in on demand. */
	Verdict *verdicts;
	bool *judged;
	MemoryContext scratch;
} Comparison;

extern Comparison *comparison_begin(const Manifest *prod, const Manifest *pr);

/* Raises if either is NULL. */
extern Comparison *compare_documents(const Jsonb *prod, const Jsonb *pr);

/* These take a node of the pr manifest. */
extern Verdict comparison_verdict(Comparison *comparison, const DbtNode *node);
extern Reasons comparison_reasons(Comparison *comparison, const DbtNode *node,
								  Audience audience);

/* Why state:impacted selects the node; 0 if it does not.  REASON_NEW comes alone. */
extern Reasons impact_on(Comparison *comparison, const DbtNode *node);

/* As C strings. */
extern List *reason_names(Reasons reasons);

/* Two mistakes that look like a clean result. */
extern bool is_same_invocation(const Comparison *comparison);
extern void warn_of_same_invocation(const Comparison *comparison);
extern void warn_of_large_seeds(Comparison *comparison);

#endif
