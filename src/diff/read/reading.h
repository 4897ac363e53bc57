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
	READ_BY_BLOCKS, /* local heaps, which workers can share and a row can be fetched from again
					 */
	READ_BY_QUERY,	/* anything, by one query whose plan is not our concern */
	READ_ON_SITES	/* other servers sum their rows, and send only those that may differ */
} ReadMethod;

typedef struct HeapTable
{
	Oid relid;
	BlockNumber blocks; /* that can hold a row which the snapshot sees */
	bool is_temporary;
} HeapTable;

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
	bool keeps_keys_together; /* all the rows of a key are in one relation of one site, or local
							   */
	const Distribution *distribution; /* NULL unless they are Citus's */

	/* If it is read by a query. */
	bool prefers_index;
} Reading;

typedef struct ReadOptions
{
	List *shown; /* C strings */
	bool may_use_sites;
	bool wants_window_only; /* rows outside it are not read anyway, so an index can pay */
} ReadOptions;

/* Call it under the snapshot that will be read.  Raises unless the caller may read the columns.
 */
extern const Reading *reading_choose(const Source *source, const RowSpec *spec,
									 ReadOptions options);

/* Two views of a side that is read on sites: its local partitions alone, and all its rows. */
extern const Reading *reading_of_local_part(const Reading *reading);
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
