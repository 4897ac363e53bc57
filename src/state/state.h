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
	REASON_PROPERTIES = 1 << 8
} Reason;

typedef uint32 Reasons;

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

	/* By the index of the pr node, and filled in on demand. */
	Verdict *verdicts;
	bool *judged;
	MemoryContext scratch;
} Comparison;

extern Comparison *comparison_begin(const Manifest *prod, const Manifest *pr);

/* Takes a node of the pr manifest. */
extern Verdict comparison_verdict(Comparison *comparison, const DbtNode *node);

/* As C strings. */
extern List *reason_names(Reasons reasons);

/* The seeds of pr that dbt takes for unchanged only because they are too large to checksum. */
extern List *unverifiable_seeds(Comparison *comparison);

#endif
