/*
 * rowspec.h
 *		Which rows and columns are to be read, and how their values become cells.
 */
#ifndef DBT_STATE_DIFF_ROWSPEC_H
#define DBT_STATE_DIFF_ROWSPEC_H

#include "diff/encode/encoder.h"
#include "diff/read/buckets.h"
#include "diff/read/span.h"

/* Columns go by their names, so a spec means the same for each partition and on each server. */
typedef struct RowSpec
{
	List *columns;			   /* C strings, with the key first */
	const Encoding *encodings; /* by column */
	int key_count;			   /* 0 if the whole row is the key */

	/* Rows are left out if they have a time outside the window. */
	const char *event_time; /* NULL if none is left out */
	Span window;

	const BucketSet *buckets; /* NULL for all rows */
	bool skips_buckets;		  /* take the rows that are not in them */
} RowSpec;

/* The same rows, with only the columns that identify each. */
extern RowSpec rowspec_of_keys(const RowSpec *spec);

/*
 * SQL that is true for the rows in the window and for those with no time, in a source with
 * these columns.  It ignores the buckets.
 */
extern char *rowspec_condition(const RowSpec *spec, TupleDesc columns);

/*
 * A spec as a message, for parallel workers and other servers.  Reading raises for a wrong one.
 */
extern Json rowspec_to_json(const RowSpec *spec);
extern RowSpec rowspec_from_json(Json message);

/* How many of the first columns a row's bucket depends on. */
static inline int
rowspec_key_width(const RowSpec *spec)
{
	return spec->key_count > 0 ? spec->key_count : list_length(spec->columns);
}

#endif
