/*
 * needs.h
 *		Which of the nodes that CI has not built still need a build.
 */
#ifndef DBT_STATE_REVIEW_NEEDS_H
#define DBT_STATE_REVIEW_NEEDS_H

#include "preview/built_tables.h"
#include "review/review.h"

/* By the index of a pr node.  No state is past TABLES_SOUND, since nothing is compared. */
extern BuiltTables *find_built_tables(const Review *review);

/* Of several inputs, the highest counts. */
typedef enum Need
{
	NEED_NONE,		/* it was not edited, and all that it reads is exactly as in prod */
	NEED_UNDECIDED, /* that depends on a node above it which is still to be built */
	NEED_BUILD
} Need;

/* By Need. */
extern const char *const need_names[];

/*
 * Gives the Need of each wanted node, in an array by the index of a pr node.  It reads the
 * built relations above them.  If one differs from prod's and the method has a rerun, a preview
 * may tell whether only the data or the clock has moved.  "tables" comes from
 * find_built_tables, and is_same marks the nodes that an earlier preview found exactly the
 * same, or is NULL.
 */
extern const Need *find_needs(const Review *review, const List *wanted, BuiltTables *tables,
							  const bool *is_same);

#endif
