/*
 * scan.c
 *		The phases that read rows.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "diff/run/scan.h"
#include "diff/run/sink.h"

/* Keeps one table open at a time, however many there are. */
typedef struct Scanner
{
	Job *job;
	Sink *sink;
	const JobTable *table;
	HeapReader *reader;
	MemoryContext table_memory;
} Scanner;

static Scanner
begin_scan(Job *job)
{
	return (Scanner){job, sink_begin(job),
					 .table_memory = AllocSetContextCreate(
						 CurrentMemoryContext, "dbt_state table", ALLOCSET_DEFAULT_SIZES)};
}

static void
close_table(Scanner *scanner)
{
	if (scanner->reader)
		heap_reader_close(scanner->reader);
	scanner->reader = NULL;
	MemoryContextReset(scanner->table_memory);
}

static void
end_scan(Scanner *scanner)
{
	close_table(scanner);
	sink_end(scanner->sink);
}

/* Loads a block of the job, as heap_reader_load_page does, and opens its table if need be. */
static int
load_page(Scanner *scanner, const JobTable *table, uint64 block, const OffsetNumber **offsets)
{
	if (scanner->table != table)
	{
		MemoryContext caller;

		close_table(scanner);
		caller = MemoryContextSwitchTo(scanner->table_memory);
		scanner->table = table;
		scanner->reader = heap_reader_open(table->relid, scanner->job->spec->uses_ring);
		MemoryContextSwitchTo(caller);
		sink_expect_table(scanner->sink, table->side, scanner->reader);
	}
	return heap_reader_load_page(scanner->reader, (BlockNumber) (block - table->first_block),
								 offsets);
}

/* Reads the table's part of the job's blocks from "start" up to "end". */
static void
scan_table(Scanner *scanner, const JobTable *table, uint64 start, uint64 end)
{
	uint64 step = scanner->job->spec->block_step;
	uint64 skipped = Max(start, table->first_block) - table->first_block;

	/* A sample takes the same blocks of each table, so that tables in one order line up. */
	start = table->first_block + (skipped + step - 1) / step * step;
	end = Min(end, table->first_block + table->blocks);
	for (uint64 block = start; block < end; block += step)
	{
		const OffsetNumber *offsets;
		int count = load_page(scanner, table, block, &offsets);

		sink_page(scanner->sink, scanner->reader, block, offsets, count);
	}
}

void
scan_private_rows(Job *job, const Reading *const readings[2])
{
	const JobSpec *spec = job->spec;
	Scanner scanner = begin_scan(job);

	foreach_side(side)
	{
		const Reading *reading = readings[side];

		if (reading == NULL || reading->method == READ_BY_BLOCKS)
			continue;
		sink_expect(scanner.sink, side, reading->shown);
		read_queried_rows(reading, &job->rows,
						  spec->layout.has_locators ? reading->shown->natts :
													  spec->layout.column_count,
						  sink_queried_row, scanner.sink);
	}
	for (int i = 0; i < spec->table_count; i++)
		if (job->tables[i].is_temporary)
			scan_table(&scanner, &job->tables[i], 0, spec->blocks);
	end_scan(&scanner);
}

void
scan_ranges(Job *job)
{
	const JobSpec *spec = job->spec;
	Scanner scanner = begin_scan(job);
	int range;

	while (job_claim(job, spec->ranges, &range))
	{
		uint64 start = range * spec->blocks_per_range;
		uint64 end = Min(start + spec->blocks_per_range, spec->blocks);

		for (int i = job_table_at(job, start);
			 i < spec->table_count && job->tables[i].first_block < end; i++)
			if (!job->tables[i].is_temporary)
				scan_table(&scanner, &job->tables[i], start, end);
	}
	end_scan(&scanner);
}

/* A bit for each offset in a block. */
typedef struct PageMarks
{
	uint64 words[MaxHeapTuplesPerPage / 64 + 1];
} PageMarks;

/* The rows to be reread in one range of blocks. */
typedef struct RangeMarks
{
	uint64 start; /* its first block */
	PageMarks *pages;
} RangeMarks;

/* A ChunkReader that sets the bit of each position in a RangeMarks. */
static void
mark_positions(Str chunk, void *argument)
{
	const RangeMarks *marks = argument;

	Assert(chunk.len % sizeof(uint64) == 0);
	for (int at = 0; at < chunk.len; at += sizeof(uint64))
	{
		uint64 position;

		memcpy(&position, chunk.data + at, sizeof(position));
		marks->pages[block_at(position) - marks->start].words[offset_at(position) / 64] |=
			UINT64CONST(1) << offset_at(position) % 64;
	}
}

/*
 * Passes the marked rows of a block to the sink.  They were visible before, so the snapshot has
 * kept them in their places.
 */
static void
scan_marked_rows(Scanner *scanner, uint64 block, const PageMarks *marks)
{
	OffsetNumber marked[MaxHeapTuplesPerPage];
	const OffsetNumber *visible;
	int count = 0;

	for (int i = 0; i < (int) lengthof(marks->words); i++)
		for (uint64 word = marks->words[i]; word != 0; word &= word - 1)
			marked[count++] = i * 64 + pg_rightmost_one_pos64(word);
	if (count == 0)
		return;
	load_page(scanner, &scanner->job->tables[job_table_at(scanner->job, block)], block,
			  &visible);
	sink_page(scanner->sink, scanner->reader, block, marked, count);
}

void
scan_unsettled_rows(Job *job)
{
	const JobSpec *spec = job->spec;
	Spill *unsettled = job->spills[SPILL_UNSETTLED];
	Size size = spec->blocks_per_range * sizeof(PageMarks);
	RangeMarks marks = {.pages = MemoryContextAllocHuge(CurrentMemoryContext, size)};
	Scanner scanner = begin_scan(job);
	int range;

	Assert(job->phase == PHASE_REREAD);
	while (job_claim(job, spec->ranges, &range))
	{
		marks.start = range * spec->blocks_per_range;
		memset(marks.pages, 0, size);
		spill_read(unsettled, range, mark_positions, &marks);
		for (uint64 i = 0; i < spec->blocks_per_range; i++)
			scan_marked_rows(&scanner, marks.start + i, &marks.pages[i]);
	}
	end_scan(&scanner);
}
