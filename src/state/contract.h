/*
 * contract.h
 *		Changes to a model's contract, and those among them that break it.
 */
#ifndef DBT_STATE_CONTRACT_H
#define DBT_STATE_CONTRACT_H

#include "state/node_pair.h"

/* One way in which a contract was broken. */
typedef struct ContractBreak
{
	const char *kind;	/* as dbt_state_breaking_changes names it */
	const char *column; /* NULL if it concerns the model as a whole */
	const char *detail;
} ContractBreak;

typedef struct BrokenContract
{
	Str id;
	bool is_error; /* as in dbt, only for a versioned model */
	List *breaks;
} BrokenContract;

/* A rule's function.  It notes any change to an enforced contract, breaking or not. */
extern void compare_contracts(NodePair *pair);

/* A rule's function.  It notes a contract that only has its columns in another order. */
extern void compare_column_orders(NodePair *pair);

/* The BrokenContracts, in the order of their ids. */
extern List *broken_contracts(const ManifestPair *manifests);

#endif
