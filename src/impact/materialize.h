/*
 * materialize.h
 *		From the result of a node's SELECT to the relation that dbt makes of it.
 *
 * Private to this folder.
 */
#ifndef DBT_STATE_MATERIALIZE_H
#define DBT_STATE_MATERIALIZE_H

#include "impact/project.h"

/* What decides how dbt builds one node. */
typedef struct NodeBuild
{
	Project *project;
	const DbtNode *node;
	const List *parents; /* the DbtNodes that it declares */
	NodeTraits traits;
	Fingerprint identity;	 /* of its unique_id, so the same on both sides */
	Fingerprint all_parents; /* of all that they hold */
	Fingerprint later_runs;	 /* as in a NodeVersion */
} NodeBuild;

/* Returns NULL, and says why, if dbt could not build it.  Changes the analysis's shape. */
extern Shape *materialized_shape(const NodeBuild *build, const Analysis *analysis,
								 const Failure **failure);

/*
 * Is its table created from its contract, and then filled?  A view keeps its SELECT's columns.
 */
extern bool takes_declared_columns(const DbtNode *node);

#endif
