/*
 * reading.h
 *		The one way in which a side is read, chosen from what Postgres would do.
 */
#ifndef DBT_STATE_DIFF_READING_H
#define DBT_STATE_DIFF_READING_H

#include "diff/read/site.h"
#include "diff/read/source.h"

typedef enum ReadMethod
{
	READ_BY_BLOCKS, /* local heaps: workers share them, and a row can be fetched again */
	READ_BY_QUERY,	/* anything, by one query whose plan is not our concern */
	READ_ON_SITES	/* other servers sum their rows, and send only those that may differ */
} ReadMethod;

typedef struct HeapTable
{
	Oid relid;
	BlockNumber blocks; /* that can hold a row which the snapshot sees */
	bool is_temporary;
} HeapTable;

/* How one side is read. */
typedef struct Reading
{
	ReadMethod method;
	const Source *source;

	/* The columns that a sample shows.  The first are those of the RowSpec, in its order. */
	TupleDesc shown;

	/* HeapTables: all, if it is read by blocks; beside sites, the partitions that are local. */
	List *tables;

	/* If it is read on sites. */
	List *sites;
	bool keeps_keys_together;		  /* the rows of a key are all in one table or shard */
	const Distribution *distribution; /* NULL unless they are Citus's */

	/* If it is read by a query. */
	bool prefers_index; /* an index on the event time should find the window's rows */
} Reading;

typedef struct ReadOptions
{
	List *shown;			/* names of columns, starting with those of the RowSpec */
	bool may_use_sites;		/* other servers may be asked for sums */
	bool wants_window_only; /* nothing reads the rows outside it, so an index can pay */
} ReadOptions;

/*
 * Chooses how to read the spec's rows.  Call it after source_lock_inputs, under the snapshot
 * that will be read.  Raises unless the caller may read the columns.
 */
extern const Reading *reading_choose(const Source *source, const RowSpec *spec,
									 ReadOptions options);

/* For a side that is read on sites: a reading of its local partitions alone. */
extern const Reading *reading_of_local_part(const Reading *reading);

/* A reading of all the same rows by one query, which brings any remote ones here. */
extern const Reading *reading_by_query(const Reading *reading);

/* May row security keep some of its rows from the caller, here or on another server? */
extern bool source_may_hide_rows(const Source *source);

/* Would a query for its rows fetch some from another server? */
extern bool source_is_remote(const Source *source);

/*
 * Passes on the rows that are not read by blocks, with the first "width" of the shown columns.
 * They are all in the spec's window, but may be in any bucket.
 */
extern void read_queried_rows(const Reading *reading, const RowSpec *spec, int width,
							  RowReader reader, void *argument);

#endif
