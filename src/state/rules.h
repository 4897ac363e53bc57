/*
 * rules.h
 *		The rules by which two versions of a node differ.
 */
#ifndef DBT_STATE_RULES_H
#define DBT_STATE_RULES_H

#include "state/state.h"

/* The selectors that a rule counts for. */
typedef enum SeenBy
{
	SEEN_BY_MODIFIED = 1 << 0,
	SEEN_BY_SUBSELECTOR = 1 << 1, /* the one named like the rule's reason */
	SEEN_BY_BOTH = SEEN_BY_MODIFIED | SEEN_BY_SUBSELECTOR
} SeenBy;

typedef struct NodePair NodePair;

typedef struct Rule
{
	NodeKinds kinds;
	Reason reason;
	SeenBy seen_by;
	void (*compare)(NodePair *pair);
	Field field;
	const char *member; /* of that field, where only one counts */
} Rule;

typedef struct Difference
{
	const Rule *rule;
	const char *field;
	Json prod;
	Json pr;
} Difference;

/* What a rule's function gets: the two nodes, and the rule itself. */
struct NodePair
{
	const Comparison *comparison;
	const DbtNode *prod;
	const DbtNode *pr;
	const Rule *rule;
	List *differences;
};

/* Applies every rule for the node's kind.  prod is NULL for a new node. */
extern List *node_differences(const Comparison *comparison, const DbtNode *prod,
							  const DbtNode *pr);

/* The sub-selectors that have a rule for this kind of node. */
extern Reasons subselectors_for(NodeKind kind);

extern void note_difference(NodePair *pair, const char *field, Json prod, Json pr);

#endif
