/*
 * rules.h
 *		The rules by which two versions of a node differ.
 */
#ifndef DBT_STATE_RULES_H
#define DBT_STATE_RULES_H

#include "state/state.h"
#include "util/errors.h"

typedef struct NodePair NodePair;

typedef struct Rule
{
	NodeKinds kinds;
	Reason reason;
	Audience seen_by;
	void (*compare)(NodePair *pair);
	Field field;
	const char *path; /* in its place, with dots, for what is not in the table of fields */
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
	bool wants_details; /* if not, one difference for each rule is enough */
	List *differences;
};

/* Applies the rules for the node's kind and the audience.  prod is NULL for a new node. */
extern List *node_differences(const Comparison *comparison, const DbtNode *prod,
							  const DbtNode *pr, Audience audience, bool wants_details);

/* The sub-selectors that have a rule for this kind of node. */
extern Reasons subselectors_for(NodeKind kind);

extern void note_difference(NodePair *pair, const char *field, Json prod, Json pr);

static inline bool
involves_dbt2(const NodePair *pair)
{
	return is_from_dbt2(pair->comparison->prod) || is_from_dbt2(pair->comparison->pr);
}

static inline bool
crosses_to_dbt2(const NodePair *pair)
{
	return is_from_dbt2(pair->comparison->prod) != is_from_dbt2(pair->comparison->pr);
}

#endif
