/*
 * finder.c
 *		From a record back to the values of its row.
 */
#include "postgres.h"

#include "utils/datum.h"

#include "diff/run/finder.h"
#include "diff/run/sink.h"

typedef struct OpenTable
{
	HeapReader *reader; /* NULL until a row of it is wanted */
	int *places;		/* of the shown columns */
} OpenTable;

struct RowFinder
{
	const Job *job;
	const Reading *readings[2];
	OpenTable *tables; /* as the job's */
	MemoryContext context;
};

RowFinder *
finder_begin(const Job *job, const Reading *const readings[2])
{
	RowFinder *finder = palloc(sizeof(RowFinder));

	Assert(job->spec->layout.has_locators);
	*finder = (RowFinder){job,
						  {readings[PROD], readings[CI]},
						  palloc0(job->spec->table_count * sizeof(OpenTable)),
						  CurrentMemoryContext};
	return finder;
}

void
finder_end(RowFinder *finder)
{
	for (int i = 0; i < finder->job->spec->table_count; i++)
		if (finder->tables[i].reader)
			heap_reader_close(finder->tables[i].reader);
}

/* Returns the job's table with this index, and opens it on first use. */
static const OpenTable *
open_table(RowFinder *finder, int index, TupleDesc shown)
{
	OpenTable *table = &finder->tables[index];
	MemoryContext caller;

	if (table->reader)
		return table;
	caller = MemoryContextSwitchTo(finder->context);
	table->reader =
		heap_reader_open(finder->job->tables[index].relid, finder->job->spec->uses_ring);
	table->places = palloc(shown->natts * sizeof(int));
	for (int i = 0; i < shown->natts; i++)
		table->places[i] =
			require_column(table->reader->row.type, NameStr(TupleDescAttr(shown, i)->attname));
	MemoryContextSwitchTo(caller);
	return table;
}

/*
 * Copies the shown columns of the row at a position.  The scan was allowed to see this row, and
 * its snapshot keeps it in place.
 */
static void
fetch_row(RowFinder *finder, uint64 position, TupleDesc shown, Datum *values, bool *nulls)
{
	int index = job_table_at(finder->job, block_at(position));
	const OpenTable *table = open_table(finder, index, shown);
	const OffsetNumber *visible;
	LazyRow *row;

	heap_reader_load_page(
		table->reader,
		(BlockNumber) (block_at(position) - finder->job->tables[index].first_block), &visible);
	row = heap_reader_row(table->reader, offset_at(position));
	lazy_row_load(row, row->type->natts);
	for (int i = 0; i < shown->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(shown, i);

		nulls[i] = row->nulls[table->places[i]];
		values[i] = nulls[i] ? (Datum) 0 :
							   datumCopy(row->values[table->places[i]], column->attbyval,
										 column->attlen);
	}
	heap_reader_release_page(table->reader);
}

void
find_row(RowFinder *finder, Str record, Datum *values, bool *nulls)
{
	TupleDesc shown = finder->readings[record_side(&finder->job->spec->layout, record)]->shown;
	Str locator = record_locator(record);

	if (locator.len == POSITION_SIZE)
	{
		uint64 bytes = 0;

		memcpy((char *) &bytes + sizeof(bytes) - POSITION_SIZE, locator.data, POSITION_SIZE);
		fetch_row(finder, pg_ntoh64(bytes), shown, values, nulls);
	}
	else
	{
		HeapTupleData tuple = {.t_len = locator.len,
							   .t_data =
								   memcpy(palloc(locator.len), locator.data, locator.len)};

		heap_deform_tuple(&tuple, shown, values, nulls);
	}
}
