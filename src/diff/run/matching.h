/*
 * matching.h
 *		The plain SQL that matches up the rows of two sides, where they are.
 *
 * It gives each key an outcome, which is a string:
 *	''		its rows are identical
 *	'-'		prod has rows that ci lacks; '+' is the reverse, and '-+' both
 *	'=x'	it has a pair of rows, with a mark of forms.h for each column after the key
 * An outcome that has VALUES_IN_DOUBT settles nothing.  With no key, the whole row is the key.
 */
#ifndef DBT_STATE_DIFF_MATCHING_H
#define DBT_STATE_DIFF_MATCHING_H

#include "diff/run/forms.h"

typedef struct Matching
{
	const DiffPlan *plan;
	ColumnForm *forms; /* by compared column */

	/* The SQL is faster without these, and then right only if the rows agree. */
	bool allows_null_keys;
	bool allows_repeated_keys;

	/* Without allows_repeated_keys, the join stops here, since such keys multiply its rows. */
	int64 most_pairs;
} Matching;

/* With no key, the matching allows everything.  The SQL below needs at least one column. */
extern Matching matching_begin(const DiffPlan *plan);

/* Are those of the first so many columns exact?  The SQL below needs that of a key's. */
extern bool has_exact_forms(const Matching *matching, int count);

/* Gives the side's number of rows, and how many have a NULL in their key. */
extern char *census_sql(const Matching *matching, Side side);

/*
 * Gives rows of an outcome, and for the keys that have it: the rows of prod, the rows of ci,
 * the pairs among those, and how many of the keys repeat.  An outcome may come twice.
 */
extern char *counting_sql(const Matching *matching);

/*
 * Gives all the rows of the keys in doubt, and of up to so many keys with each other kind of
 * difference.  Each is a bytea of its Side, as one byte, and its packed shown columns.
 */
extern char *fetching_sql(const Matching *matching, int64 keys_of_each_kind);

#endif
