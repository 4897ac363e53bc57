/*
 * zones.h
 *		Sorting the tokens of a template by whether CI's first build is sure to run them.
 */
#ifndef DBT_STATE_ZONES_H
#define DBT_STATE_ZONES_H

#include "state/conditions.h"

typedef enum Zone
{
	ZONE_ALWAYS,
	ZONE_FIRST_RUN, /* the "else" of is_incremental() */
	ZONE_BRANCH,	/* it may not run, or it decides or feeds what may not */
	ZONE_DELEGATED	/* the name of a macro that always runs, and has branches of its own */
} Zone;

/* Returns a Zone for each token.  The Mentions are those of the tokens. */
extern Zone *find_zones(JinjaTokens tokens, const List *mentions, const Conditions *conditions,
						Condition condition);

#endif
