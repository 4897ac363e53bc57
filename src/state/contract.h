/*
 * contract.h
 *		Changes to a model's contract, and those among them that break it.
 */
#ifndef DBT_STATE_CONTRACT_H
#define DBT_STATE_CONTRACT_H

#include "state/pair.h"

typedef struct Break
{
	const char *kind;
	const char *column; /* NULL if it concerns the model as a whole */
	const char *detail;
} Break;

typedef struct BrokenContract
{
	Str id;
	bool is_error; /* as in dbt, only for a versioned model */
	List *breaks;
} BrokenContract;

extern void compare_contracts(NodePair *pair);

/* In the order of their ids. */
extern List *broken_contracts(const ManifestPair *manifests);

#endif
