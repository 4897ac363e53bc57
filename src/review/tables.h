/*
 * tables.h
 *		Which of CI's relations are what production would build from the pull request.
 */
#ifndef DBT_STATE_REVIEW_TABLES_H
#define DBT_STATE_REVIEW_TABLES_H

#include "preview/built_tables.h"
#include "review/review.h"

/* By the index of a pr node.  No state is past TABLES_SOUND, since nothing is compared. */
extern BuiltTables *find_built_tables(const Review *review);

/* Sets where a node's two relations are, by Side.  False unless they are two, and both here. */
extern bool locate_both_relations(const Review *review, const DbtNode *node,
								  Location locations[2]);

#endif
