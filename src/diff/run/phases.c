/*
 * phases.c
 *		Running one phase of a job, in the leader alone or with parallel workers.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "optimizer/paths.h"
#include "pgstat.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"

#include "diff/pair/pair.h"
#include "diff/pair/sift.h"
#include "diff/run/phases.h"
#include "diff/run/scan.h"

/*
 * The numbers of the writers of a spill.  The leader has two, because it may write alone and
 * then beside workers, and a writer that has published cannot begin again.
 */
enum
{
	WRITER_LEADER_ALONE,
	WRITER_LEADER,
	WRITER_FIRST_WORKER
};

/* What a worker is started with. */
typedef struct Assignment
{
	dsm_handle job;
	Phase phase;
	char query[FLEXIBLE_ARRAY_MEMBER]; /* the leader's, for pg_stat_activity and the log */
} Assignment;

/* An UnsettledReader that files a position under its range of blocks, to be reread. */
static void
keep_unsettled(uint64 position, void *argument)
{
	Job *job = argument;
	int range = (int) (block_at(position) / job->spec->blocks_per_range);

	memcpy(spill_reserve(job->spills[SPILL_UNSETTLED], range, sizeof(position)), &position,
		   sizeof(position));
}

/* One process's work in PHASE_SIFT. */
static void
sift_partitions(Job *job)
{
	Size for_positions = job->memory / 4;
	Sifter *sifter = sifter_begin(job->memory - for_positions, keep_unsettled, job);
	int partition;

	spill_begin_writing(job->spills[SPILL_UNSETTLED], job->writer, for_positions);
	while (job_claim(job, job->spec->partitions, &partition))
	{
		pg_atomic_fetch_add_u64(
			&job->shared->rows_by_status[ROW_IDENTICAL],
			sift_partition(sifter, job->spills[SPILL_FINGERPRINTS], partition));
		job_report_progress(job);
	}
}

/* One process's work in PHASE_PAIR. */
static void
pair_partitions(Job *job)
{
	JobShared *shared = job->shared;
	Size for_differences = job->memory / 8;
	Tally *tally =
		tally_begin(job->spec->layout, job->tolerances, job->spills[SPILL_DIFFERENCES]);
	Pairer *pairer = pairer_begin(tally, job->memory - for_differences);
	int partition;

	spill_begin_writing(tally->differences, job->writer, for_differences);
	while (job_claim(job, job->spec->partitions, &partition))
	{
		pair_partition(pairer, job->spills[SPILL_RECORDS], partition);
		job_report_progress(job);
	}
	pairer_end(pairer, job->progress);

	for (int status = 0; status <= ROW_IDENTICAL; status++)
		pg_atomic_fetch_add_u64(&shared->rows_by_status[status], tally->rows_by_status[status]);
	pg_atomic_fetch_add_u64(&shared->nonunique_keys, tally->nonunique_keys);
	for (int column = 0; column < tally->layout.column_count; column++)
		pg_atomic_fetch_add_u64(&shared->modified_by_column[column],
								tally->modified_by_column[column]);
}

/* In place of a spill, for a phase that reads the tables. */
#define READS_TABLES SPILL_COUNT

static const struct
{
	const char *activity;	/* for the log */
	void (*work)(Job *job); /* claims pieces until none is left */
	SpillId input;
} phases[] = {
	[PHASE_SUM] = {"summing", scan_ranges, READS_TABLES},
	[PHASE_TOTAL] = {"totalling", scan_ranges, READS_TABLES},
	[PHASE_FINGERPRINT] = {"fingerprinting", scan_ranges, READS_TABLES},
	[PHASE_SIFT] = {"sifting", sift_partitions, SPILL_FINGERPRINTS},
	[PHASE_REREAD] = {"rereading", scan_unsettled_rows, SPILL_UNSETTLED},
	[PHASE_RECORD] = {"scanning", scan_ranges, READS_TABLES},
	[PHASE_PAIR] = {"pairing", pair_partitions, SPILL_RECORDS},
};

/*
 * Sets the job up for the leader alone.  It keeps one phase's output in memory during the next,
 * so each phase gets half.
 */
static void
work_alone(Job *job)
{
	job->writer = WRITER_LEADER_ALONE;
	job->memory = job->spec->memory / 2;
}

static void
publish_all(Job *job)
{
	for (int id = 0; id < SPILL_COUNT; id++)
		spill_publish(job->spills[id]);
}

/* Does one participant's share of a parallel phase, and publishes what it wrote. */
static void
take_part(Job *job, int writer)
{
	job->writer = writer;
	job->memory = job->spec->memory / job->spec->participants;
	phases[job->phase].work(job);
	publish_all(job);
}

extern PGDLLEXPORT void dbt_state_worker_main(dsm_segment *segment, shm_toc *toc);

/* Where a parallel worker starts.  Postgres has given it the leader's snapshot and settings. */
void
dbt_state_worker_main(dsm_segment *segment pg_attribute_unused(), shm_toc *toc)
{
	const Assignment *assignment = shm_toc_lookup(toc, 0, false);
	Job *job = job_attach(assignment->job);

	debug_query_string = pstrdup(assignment->query);
	pgstat_report_activity(STATE_RUNNING, debug_query_string);
	job->phase = assignment->phase;
	take_part(job, WRITER_FIRST_WORKER + ParallelWorkerNumber);
	job_detach(job);
}

/* Runs the current phase in the leader and its workers, and returns once all have finished. */
static void
work_in_parallel(Job *job)
{
	const char *query = debug_query_string ? debug_query_string : "";
	Size size = offsetof(Assignment, query) + strlen(query) + 1;
	ParallelContext *context;
	Assignment *assignment;

	publish_all(job);

	EnterParallelMode();
	context = CreateParallelContext("$libdir/dbt_state", "dbt_state_worker_main",
									job->spec->participants - 1);
	shm_toc_estimate_keys(&context->estimator, 1);
	shm_toc_estimate_chunk(&context->estimator, size);
	InitializeParallelDSM(context);
	assignment = shm_toc_allocate(context->toc, size);
	assignment->job = dsm_segment_handle(job->segment);
	assignment->phase = job->phase;
	memcpy(assignment->query, query, strlen(query) + 1);
	shm_toc_insert(context->toc, 0, assignment);

	/* The work is claimed piece by piece, so the leader does what no worker turns up for. */
	LaunchParallelWorkers(context);
	elog(DEBUG1, "%s in parallel", phases[job->phase].activity);
	take_part(job, WRITER_LEADER);
	WaitForParallelWorkersToFinish(context);
	DestroyParallelContext(context);
	ExitParallelMode();
}

/*
 * Should workers help to read this many bytes?  They take time to start, and can hand over what
 * they make only in files.
 */
static bool
is_worth_workers(const JobSpec *spec, uint64 bytes)
{
	return spec->participants > 1 && bytes > spec->memory / 2 &&
		   bytes / BLCKSZ >= (uint64) min_parallel_table_scan_size;
}

/* How much the current phase has to read. */
static uint64
input_bytes(const Job *job)
{
	SpillId input = phases[job->phase].input;
	uint64 table_bytes = job->spec->blocks / job->spec->block_step * BLCKSZ;
	SpillExtent extent;

	if (input == READS_TABLES)
		return table_bytes;
	extent = spill_total(job->spills[input]);

	/* Each unsettled row may be on a page of its own. */
	return input == SPILL_UNSETTLED ? Min(table_bytes, extent.records * BLCKSZ) : extent.bytes;
}

void
run_phase(Job *job, Phase phase, const Reading *const readings[2])
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state phase", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	/* The phase before must have written the spill that this one reads. */
	Assert(phases[phase].input != READS_TABLES || job->phase == PHASE_NONE);
	Assert(phase != PHASE_SIFT || job->phase == PHASE_FINGERPRINT);
	Assert(phase != PHASE_REREAD || job->phase == PHASE_SIFT);
	Assert(phase != PHASE_PAIR || job->phase == PHASE_REREAD || job->phase == PHASE_RECORD);
	job->phase = phase;
	work_alone(job);
	if (phases[phase].input == READS_TABLES)
	{
		scan_private_rows(job, readings);
		MemoryContextReset(context);
	}
	if (is_worth_workers(job->spec, input_bytes(job)))
		work_in_parallel(job);
	else
		phases[phase].work(job);
	if (phases[phase].input != READS_TABLES)
		spill_discard(job->spills[phases[phase].input]);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
