/*
 * materialize.h
 *		From the result of a node's SELECT to the relation that dbt makes of it.
 *
 * Private to this folder.
 */
#ifndef DBT_STATE_MATERIALIZE_H
#define DBT_STATE_MATERIALIZE_H

#include "impact/project.h"

typedef struct Materializing
{
	Project *project;
	const DbtNode *node;
	const List *parents;
	NodeTraits traits;
	Str sql;
	Fingerprint identity;
} Materializing;

/* Returns NULL, and says why, if dbt could not build it.  Changes the analysis's shape. */
extern Shape *materialize(const Materializing *table, const Analysis *analysis,
						  const Failure **failure);

/* contract.c: checks the columns as dbt does, and gives a table the declared types. */
extern const Failure *apply_contract(const Materializing *table, Shape *shape);

/* Is its table created from its contract, and then filled?  A view keeps its SELECT's columns.
 */
extern bool takes_declared_columns(const DbtNode *node);

#endif
