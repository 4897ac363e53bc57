/*
 * merge.c
 *		Matching up sorted records, however often a key or a row repeats.
 *
 * Equal rows come as a run, with prod's first.  Each of ci's rows pairs off with one of
 * those, and what is left on either side is removed or added.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/tuptable.h"

#include "diff/pair/merge.h"
#include "compat.h"

#define RECORDS_PER_REPORT 1024

/* With less, a tuplestore is full when it is empty, and makes a file for each run. */
#define MIN_QUEUE_KB 64

typedef struct Merger
{
	const RecordLayout *layout;
	Tally *tally;

	/* The first two records of the current key, which alone would be a pair. */
	StringInfoData held[2];
	int held_count;
	bool key_repeats;

	/* Once the key repeats: the current run of equal rows. */
	StringInfoData run;		/* the cells that its rows have */
	int64 waiting;			/* how many of prod's rows in it have no partner yet */
	Tuplestorestate *queue; /* all of prod's records in it, if they have locators */
	TupleTableSlot *slot;
} Merger;

void
sort_chunk(Str chunk, void *sorter)
{
	Str record;

	while (take_record(&chunk, &record))
		sorter_add(sorter, record);
}

static void
copy_to_buffer(StringInfo copy, Str bytes)
{
	resetStringInfo(copy);
	str_append(copy, bytes);
}

/* Counts those of prod's rows in the run that found no partner as removed. */
static void
end_run(Merger *merger)
{
	if (merger->layout->has_locators)
	{
		/* The rows are equal, so any of the queued ones can stand for those that are left. */
		for (int64 i = 0; i < merger->waiting; i++)
		{
			bool isnull;

			CHECK_FOR_INTERRUPTS();
			tuplestore_gettupleslot(merger->queue, true, false, merger->slot);
			tally_leftover(merger->tally, str_of_datum(slot_getattr(merger->slot, 1, &isnull)));
		}
	}
	else
		merger->tally->rows_by_status[ROW_REMOVED] += merger->waiting;
	ExecClearTuple(merger->slot);
	tuplestore_clear(merger->queue);
	merger->waiting = 0;
}

/* Takes the next record of a key that repeats.  If its cells are new, it begins a new run. */
static void
add_to_run(Merger *merger, Str record)
{
	Str cells = record_cells(merger->layout, record);

	if (!str_equal(cells, str_of_buffer(&merger->run)))
	{
		end_run(merger);
		copy_to_buffer(&merger->run, cells);
	}

	if (record_side(merger->layout, record) == PROD)
	{
		merger->waiting++;
		if (merger->layout->has_locators)
		{
			Datum bytes = str_to_datum(record);

			tuplestore_putvalues(merger->queue, merger->slot->tts_tupleDescriptor, &bytes,
								 &(bool){false});
			pfree(DatumGetPointer(bytes));
		}
	}
	else if (merger->waiting > 0)
	{
		merger->waiting--;
		merger->tally->rows_by_status[ROW_IDENTICAL]++;
	}
	else
		tally_leftover(merger->tally, record);
}

static Side
held_side(const Merger *merger, int index)
{
	return record_side(merger->layout, str_of_buffer(&merger->held[index]));
}

/* Counts what is left of the current key. */
static void
end_key(Merger *merger)
{
	if (merger->key_repeats)
		end_run(merger);
	else if (merger->held_count == 1)
		tally_leftover(merger->tally, str_of_buffer(&merger->held[0]));
	else if (merger->held_count == 2)
	{
		int prod = held_side(merger, 0) == PROD ? 0 : 1;

		Assert(held_side(merger, 0) != held_side(merger, 1));
		tally_pair(merger->tally, str_of_buffer(&merger->held[prod]),
				   str_of_buffer(&merger->held[1 - prod]));
	}
	merger->held_count = 0;
	merger->key_repeats = false;
}

/*
 * Takes the next record of the current key.  It is held until it is known whether the key
 * repeats.
 */
static void
add_to_key(Merger *merger, Str record)
{
	if (!merger->key_repeats)
	{
		if (merger->held_count == 0 ||
			(merger->held_count == 1 &&
			 held_side(merger, 0) != record_side(merger->layout, record)))
		{
			copy_to_buffer(&merger->held[merger->held_count++], record);
			return;
		}
		merger->key_repeats = true;
		merger->tally->nonunique_keys++;
		for (int i = 0; i < merger->held_count; i++)
			add_to_run(merger, str_of_buffer(&merger->held[i]));
	}
	add_to_run(merger, record);
}

void
merge_records(Tally *tally, Sorter *records, Size memory, Progress progress)
{
	Merger merger = {.layout = &tally->layout, .tally = tally};
	TupleDesc one_column = CreateTemplateTupleDesc(1);
	Str record;

	TupleDescInitEntry(one_column, 1, "record", BYTEAOID, -1, 0);
	merger.slot = MakeSingleTupleTableSlot(one_column, &TTSOpsMinimalTuple);
	merger.queue =
		tuplestore_begin_heap(false, false, Max(MIN_QUEUE_KB, (int) (memory / 1024)));
	initStringInfo(&merger.held[0]);
	initStringInfo(&merger.held[1]);
	initStringInfo(&merger.run);

	for (uint64 count = 1; sorter_next(records, &record); count++)
	{
		if (!str_starts_with(str_of_buffer(&merger.held[0]), record_key(merger.layout, record)))
			end_key(&merger);
		add_to_key(&merger, record);
		if (count % RECORDS_PER_REPORT == 0)
			progress.report(progress.argument);
	}
	end_key(&merger);
	ExecDropSingleTupleTableSlot(merger.slot);
	tuplestore_end(merger.queue);
}
