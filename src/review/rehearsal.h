/*
 * rehearsal.h
 *		What pg_dbt_state ci saw when it ran dbt over stand-ins for production's relations.
 */
#ifndef DBT_STATE_REHEARSAL_H
#define DBT_STATE_REHEARSAL_H

#include "artifact/manifest.h"
#include "artifact/results.h"

/* The runs of dbt, in their order. */
typedef enum RehearsalRun
{
	RUN_AS_DEPLOY,
	RUN_ONCE_MORE, /* it refreshes each node that failed in the first, where that is allowed */
	RUN_OF_TESTS,  /* the new and edited ones, over all of production's rows */
	REHEARSAL_RUN_COUNT
} RehearsalRun;

/* What became of one node. */
typedef struct Rehearsed
{
	const DbtNode *node;

	/* Objects from a column's name to its type.  Each is missing if there was no relation. */
	Json columns_in_prod;
	Json fresh_columns;	   /* of CI's build from nothing */
	Json deployed_columns; /* after the first run */

	Str obstacle;		 /* why production's relation got no stand-in; empty if none */
	bool was_kept;		 /* the first run built on the stand-in, and did not replace it */
	int64 repeated_rows; /* how many the second run added that were there already */

	/* C strings. */
	List *dropped_views;	  /* outside dbt, and left alone by deploys so far */
	List *uncastable_columns; /* some value in production does not fit their new type */
	List *tests;			  /* the unique_ids of those that ran over its rows */
} Rehearsed;

typedef struct Rehearsal
{
	const Outcomes *runs[REHEARSAL_RUN_COUNT]; /* NULL for one that did not take place */
	List *nodes;							   /* Rehearseds */
} Rehearsal;

/* Reads the manifest's member "rehearsal", and raises if that is malformed.  It may be absent.
 */
extern Rehearsal read_rehearsal(const Manifest *pr);

/* NULL unless that run has a result for the node. */
extern const Outcome *rehearsed_outcome(const Rehearsal *rehearsal, RehearsalRun run, Str id);

#endif
