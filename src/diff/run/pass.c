/*
 * pass.c
 *		One pass over the rows: to compare, sum, total or list them.
 */
#include "postgres.h"

#include <math.h>

#include "access/table.h"
#include "optimizer/cost.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "diff/read/heap.h"
#include "diff/run/finder.h"
#include "diff/run/pass.h"
#include "diff/run/phases.h"
#include "diff/run/samples.h"
#include "diff/run/gucs.h"

/* More partitions are each quicker to pair, but are written in smaller chunks. */
#define MIN_PARTITIONS 4
#define MAX_PARTITIONS 1024
#define MIN_CHUNK_SIZE 16384
#define BLOCKS_PER_PARTITION 256

/*
 * There are enough ranges for all participants to finish at about the same time, and each is
 * long enough for the system to read ahead.
 */
#define RANGES_PER_PARTICIPANT 32
#define MAX_BLOCKS_PER_RANGE 65536

/* A job, as its leader runs it. */
typedef struct Run
{
	const Pass *pass;
	JobSpec spec;
	JobTable *tables;
	Job *job;
	TimestampTz last_notice;
	MemoryContext context; /* current from prepare_run until end_run */
	MemoryContext caller;
} Run;

/*
 * Numbers the blocks of all the tables that are read by blocks, and leaves out the empty ones.
 */
static void
list_tables(Run *run)
{
	const Reading *const *readings = run->pass->readings;
	int capacity = 0;

	foreach_side(side)
		capacity += readings[side] ? list_length(readings[side]->tables) : 0;
	run->tables = palloc(capacity * sizeof(JobTable));
	foreach_side(side)
	{
		ListCell *cell;

		foreach(cell, readings[side] ? readings[side]->tables : NIL)
		{
			const HeapTable *table = lfirst(cell);

			if (table->blocks == 0)
				continue;
			run->tables[run->spec.table_count++] = (JobTable){
				table->relid, side, table->is_temporary, run->spec.blocks, table->blocks};
			run->spec.blocks += table->blocks;
		}
	}
}

static bool
reads_only_blocks(const Pass *pass)
{
	foreach_side(side)
		if (pass->readings[side] && pass->readings[side]->method != READ_BY_BLOCKS)
			return false;
	return true;
}

/* As many as memory can hold buffers for, or fewer if the tables are known to be small. */
static int
choose_partitions(const Run *run)
{
	const JobSpec *spec = &run->spec;
	uint64 most = Min(spec->memory / spec->participants / MIN_CHUNK_SIZE, MAX_PARTITIONS);

	/* How many rows a query will give is not known. */
	if (reads_only_blocks(run->pass))
		most = Min(most, 1 + 2 * spec->blocks / spec->block_step / BLOCKS_PER_PARTITION);
	return (int) pg_prevpower2_32(Max(MIN_PARTITIONS, most));
}

/*
 * Begins a run, and switches to its memory context until end_run.  The caller may then change
 * its spec, and calls start_run.
 */
static Run *
prepare_run(const Pass *pass)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state pass", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Run *run = palloc0(sizeof(Run));

	*run = (Run){pass, .context = context, .caller = caller};
	run->spec = (JobSpec){.layout = {list_length(pass->rows.columns), pass->rows.key_count},
						  .block_step = 1,
						  .participants = Min(1 + max_parallel_workers_per_gather,
											  diff_memory_kb / MIN_DIFF_MEMORY_KB),
						  .memory = (Size) diff_memory_kb * 1024};
	list_tables(run);
	return run;
}

/* Sends a notice, if dbt_state.progress_interval has passed since the last. */
static void
report_progress(void *argument)
{
	Run *run = argument;
	const Reading *const *readings = run->pass->readings;
	JobShared *shared = run->job->shared;
	uint32 paired =
		Min(pg_atomic_read_u32(&shared->claimed[PHASE_PAIR]), (uint32) run->spec.partitions);

	if (progress_interval_ms == 0 ||
		!TimestampDifferenceExceeds(run->last_notice, GetCurrentTimestamp(),
									progress_interval_ms))
		return;
	run->last_notice = GetCurrentTimestamp();
	if (readings[CI] == NULL)
		ereport(NOTICE, errmsg("reading %s: " UINT64_FORMAT " rows so far",
							   readings[PROD]->source->name,
							   pg_atomic_read_u64(&shared->rows_read[PROD])));
	else
		ereport(NOTICE, errmsg("comparing %s with %s: read " UINT64_FORMAT " and " UINT64_FORMAT
							   " rows, paired %u%%",
							   readings[PROD]->source->name, readings[CI]->source->name,
							   pg_atomic_read_u64(&shared->rows_read[PROD]),
							   pg_atomic_read_u64(&shared->rows_read[CI]),
							   100 * paired / run->spec.partitions));
}

/* Completes the spec, and creates the job.  The tolerances are as for job_create. */
static void
start_run(Run *run, const Tolerance *tolerances)
{
	JobSpec *spec = &run->spec;

	/* As Postgres decides for one table. */
	spec->uses_ring = spec->blocks > (uint64) NBuffers / 4;
	spec->partitions = choose_partitions(run);
	spec->blocks_per_range = Min(1 + spec->blocks / spec->participants / RANGES_PER_PARTICIPANT,
								 MAX_BLOCKS_PER_RANGE);
	spec->ranges = (int) ((spec->blocks + spec->blocks_per_range - 1) / spec->blocks_per_range);

	run->job = job_create(spec, &run->pass->rows, run->tables, tolerances);
	run->job->progress = (Progress){report_progress, run};
	run->last_notice = GetCurrentTimestamp();
}

/* Runs the next phase to its end. */
static void
advance(Run *run, Phase phase)
{
	Assert(run->job != NULL);
	run_phase(run->job, phase, run->pass->readings);
}

static int64
read_counter(pg_atomic_uint64 *counter)
{
	return (int64) pg_atomic_read_u64(counter);
}

/* Frees the run and its job, and returns their counts in the caller's memory. */
static DiffCounts
end_run(Run *run)
{
	JobShared *shared = run->job->shared;
	int column_count = run->spec.layout.column_count;
	DiffCounts counts = {.nonunique_keys = read_counter(&shared->nonunique_keys)};

	MemoryContextSwitchTo(run->caller);
	foreach_side(side)
		counts.rows[side] = read_counter(&shared->rows_read[side]);
	for (int status = 0; status <= ROW_IDENTICAL; status++)
		counts.rows_by_status[status] = read_counter(&shared->rows_by_status[status]);
	counts.modified_by_column = palloc(column_count * sizeof(int64));
	for (int column = 0; column < column_count; column++)
		counts.modified_by_column[column] = read_counter(&shared->modified_by_column[column]);
	job_detach(run->job);
	MemoryContextDelete(run->context);
	return counts;
}

/*
 * Guesses from a sample of the blocks, which it pairs.  Of n rows in any order, two samples of
 * k * sqrt(n) have about k * k keys in common, which is enough to tell "few" from "most".
 */
static bool
most_rows_seem_to_differ(const Pass *pass)
{
	Run *run = prepare_run(pass);
	int64 step = 1 + (int64) sqrt((double) run->spec.blocks) / 2;
	DiffCounts counts;
	int64 identical;

	run->spec.block_step = step;
	run->spec.participants = 1;
	start_run(run, NULL);
	advance(run, PHASE_RECORD);
	advance(run, PHASE_PAIR);
	counts = end_run(run);
	identical = counts.rows_by_status[ROW_IDENTICAL];

	/* Without a key, a row that has changed is only a match that fails to turn up. */
	if (pass->rows.key_count == 0)
		return identical * 2 < Max(counts.rows[PROD], counts.rows[CI]) / step ||
			   counts.nonunique_keys * 2 > identical;
	return counts.rows_by_status[ROW_MODIFIED] > identical;
}

/*
 * Sifting reads some rows twice, to write and pair far less for all the others.  So it is for
 * large tables that are mostly equal, and whose blocks any participant can read.
 */
static bool
sifting_pays(const Run *run)
{
	const JobSpec *spec = &run->spec;

	if (!reads_only_blocks(run->pass) || run->pass->rows.buckets ||
		spec->blocks * BLCKSZ <= spec->memory / 2)
		return false;
	for (int i = 0; i < spec->table_count; i++)
		if (run->tables[i].is_temporary)
			return false;
	return !most_rows_seem_to_differ(run->pass);
}

/* Do all the tables store their columns alike, and is every one of those compared? */
static bool
has_one_layout(const Run *run)
{
	TupleDesc first = NULL;
	int column_count = 0;

	for (int i = 0; i < run->spec.table_count; i++)
	{
		Relation table = table_open(run->tables[i].relid, NoLock);
		bool is_same = first == NULL || have_same_layout(first, RelationGetDescr(table));

		if (first == NULL)
			first = CreateTupleDescCopy(RelationGetDescr(table));
		table_close(table, NoLock);
		if (!is_same)
			return false;
	}
	for (int i = 0; first && i < first->natts; i++)
		column_count += TupleDescAttr(first, i)->attisdropped ? 0 : 1;
	return column_count == run->spec.layout.column_count;
}

bool
compare_rows(const DiffPlan *plan, const Pass *pass, const int64 expected[2],
			 DiffCounts *counts)
{
	Run *run = prepare_run(pass);
	bool sifts = sifting_pays(run);
	bool is_as_expected = true;

	run->spec.layout.has_locators = plan->request.sample > 0;
	run->spec.has_one_layout = sifts && pass->rows.key_count > 0 && has_one_layout(run);
	start_run(run, plan->tolerances);
	if (sifts)
	{
		advance(run, PHASE_FINGERPRINT);
		advance(run, PHASE_SIFT);
		advance(run, PHASE_REREAD);
	}
	else
		advance(run, PHASE_RECORD);

	foreach_side(side)
		is_as_expected &= expected == NULL ||
						  expected[side] == read_counter(&run->job->shared->rows_read[side]);
	if (is_as_expected)
	{
		advance(run, PHASE_PAIR);
		if (run->spec.layout.has_locators)
			emit_samples(run->job, pass->readings, &plan->request);
	}
	*counts = end_run(run);
	return is_as_expected;
}

DiffCounts
compare_all_rows(const DiffPlan *plan)
{
	Pass pass = {{plan->readings[PROD], plan->readings[CI]}, plan->rows};
	DiffCounts counts;

	foreach_side(side)
		if (pass.readings[side]->method == READ_ON_SITES)
			pass.readings[side] = reading_by_query(pass.readings[side]);
	compare_rows(plan, &pass, NULL, &counts);
	return counts;
}

int64
count_repeated_keys(const Reading *reading, const RowSpec *rows)
{
	Pass pass = {{reading}, rowspec_of_keys(rows)};
	Run *run = prepare_run(&pass);

	Assert(reading->method != READ_ON_SITES);
	start_run(run, NULL);
	advance(run, PHASE_RECORD);
	advance(run, PHASE_PAIR);
	return end_run(run).nonunique_keys;
}

void
add_bucket_sums(const Reading *reading, const RowSpec *rows, int split_bits, BucketSum *sums)
{
	Pass pass = {{reading}, *rows};
	Run *run = prepare_run(&pass);

	Assert(reading->method != READ_ON_SITES);
	Assert(rows->buckets != NULL && !rows->skips_buckets);
	run->spec.split_bits = split_bits;
	run->spec.sum_count = rows->buckets->count << split_bits;
	start_run(run, NULL);
	advance(run, PHASE_SUM);
	for (int i = 0; i < run->spec.sum_count; i++)
	{
		sums[i].rows += pg_atomic_read_u64(&run->job->sums[i].rows);
		sums[i].hashes += pg_atomic_read_u64(&run->job->sums[i].hashes);
	}
	end_run(run);
}

bool
add_totals(const DiffPlan *plan, const List *columns, Totals *totals[2])
{
	Pass pass = {{plan->readings[PROD], plan->readings[CI]}, plan->rows};
	Encoding *encodings = palloc(list_length(columns) * sizeof(Encoding));
	ListCell *cell;
	Run *run;

	if (!reads_only_blocks(&pass))
		return false;
	foreach(cell, columns)
		for (int i = 0; i < list_length(plan->columns->compared); i++)
			if (list_nth(plan->columns->compared, i) == lfirst(cell))
				encodings[foreach_current_index(cell)] = plan->rows.encodings[i];
	pass.rows.columns = column_names(columns);
	pass.rows.encodings = encodings;
	pass.rows.key_count = 0;

	run = prepare_run(&pass);
	run->spec.has_totals = true;
	start_run(run, NULL);
	advance(run, PHASE_TOTAL);
	for (int writer = 0; writer < writer_count(&run->spec); writer++)
		foreach_side(side)
			for (int i = 0; i < list_length(columns); i++)
				totals_merge(&totals[side][i], &job_totals(run->job, writer, side)[i]);
	end_run(run);
	return true;
}

typedef struct Lister
{
	RowFinder *finder;
	int width;
	ValuesReader reader;
	void *argument;
	MemoryContext scratch;
} Lister;

/* A ChunkReader that finds the row of each record, and passes it to the Lister's reader. */
static void
list_chunk(Str chunk, void *argument)
{
	const Lister *lister = argument;
	MemoryContext caller = MemoryContextSwitchTo(lister->scratch);
	Str record;

	while (take_record(&chunk, &record))
	{
		Datum *values = palloc(lister->width * sizeof(Datum));
		bool *nulls = palloc(lister->width * sizeof(bool));

		CHECK_FOR_INTERRUPTS();
		find_row(lister->finder, record, values, nulls);
		lister->reader(values, nulls, lister->argument);
		MemoryContextReset(lister->scratch);
	}
	MemoryContextSwitchTo(caller);
}

void
list_rows(const Reading *reading, const RowSpec *rows, ValuesReader reader, void *argument)
{
	Pass pass = {{reading}, *rows};
	Run *run = prepare_run(&pass);
	Lister lister = {
		NULL, reading->shown->natts, reader, argument,
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state row", ALLOCSET_DEFAULT_SIZES)};

	Assert(reading->method != READ_ON_SITES);
	run->spec.layout.has_locators = true;
	start_run(run, NULL);
	advance(run, PHASE_RECORD);
	lister.finder = finder_begin(run->job, pass.readings);
	for (int partition = 0; partition < run->spec.partitions; partition++)
		spill_read(run->job->spills[SPILL_RECORDS], partition, list_chunk, &lister);
	finder_end(lister.finder);
	end_run(run);
}
