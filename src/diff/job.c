/*
 * job.c
 *		The shared memory of a comparison, and its parallel workers.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "port/pg_bitutils.h"
#include "utils/timestamp.h"

#include "diff/pair.h"
#include "diff/scan.h"
#include "diff/settings.h"
#include "compat.h"

#define JOB_MAGIC 0x64627473

/* More partitions make each smaller to pair, but its writes too. */
#define MIN_PARTITIONS 4
#define MAX_PARTITIONS 1024
#define MIN_CHUNK_SIZE 16384

enum
{
	KEY_SHARED,
	KEY_COLUMNS,
	KEY_PROD_QUERY,
	KEY_CI_QUERY,
	KEY_RECORDS,
	KEY_DIFFERENCES,
	KEY_COUNT
};

/* What a worker is started with. */
typedef struct Assignment
{
	dsm_handle job;
	Phase phase;
} Assignment;

static Job *
job_in_segment(dsm_segment *segment)
{
	shm_toc *toc = shm_toc_attach(JOB_MAGIC, dsm_segment_address(segment));
	Job *job = palloc0(sizeof(Job));

	job->segment = segment;
	job->shared = shm_toc_lookup(toc, KEY_SHARED, false);
	job->spec = &job->shared->spec;
	job->columns = shm_toc_lookup(toc, KEY_COLUMNS, false);
	foreach_side(side)
		job->queries[side] = shm_toc_lookup(toc, KEY_PROD_QUERY + side, false);
	job->records = spill_attach(shm_toc_lookup(toc, KEY_RECORDS, false), &job->shared->fileset);
	job->differences =
		spill_attach(shm_toc_lookup(toc, KEY_DIFFERENCES, false), &job->shared->fileset);
	return job;
}

static dsm_segment *
create_segment(const Size sizes[KEY_COUNT], void *pieces[KEY_COUNT])
{
	shm_toc_estimator estimator;
	dsm_segment *segment;
	shm_toc *toc;

	shm_toc_initialize_estimator(&estimator);
	shm_toc_estimate_keys(&estimator, KEY_COUNT);
	for (int key = 0; key < KEY_COUNT; key++)
		shm_toc_estimate_chunk(&estimator, sizes[key]);

	segment = dsm_create(shm_toc_estimate(&estimator), 0);
	toc = shm_toc_create(JOB_MAGIC, dsm_segment_address(segment), shm_toc_estimate(&estimator));
	for (int key = 0; key < KEY_COUNT; key++)
	{
		pieces[key] = shm_toc_allocate(toc, sizes[key]);
		shm_toc_insert(toc, key, pieces[key]);
	}
	return segment;
}

static void
init_shared(JobShared *shared, const JobSpec *spec, int partitions, dsm_segment *segment)
{
	shared->spec = *spec;
	shared->partitions = partitions;
	SharedFileSetInit(&shared->fileset, segment);
	pg_atomic_init_u32(&shared->next_range, 0);
	pg_atomic_init_u32(&shared->next_partition, 0);
	pg_atomic_init_u64(&shared->nonunique_keys, 0);
	foreach_side(side)
		pg_atomic_init_u64(&shared->rows_read[side], 0);
	for (int status = 0; status <= ROW_IDENTICAL; status++)
		pg_atomic_init_u64(&shared->rows_by_status[status], 0);
	for (int column = 0; column < spec->column_count; column++)
		pg_atomic_init_u64(&shared->modified_by_column[column], 0);
}

Job *
job_create(const JobSpec *spec, const JobColumn *columns, const char *queries[2])
{
	Size chunks = spec->memory / spec->participants / MIN_CHUNK_SIZE;
	int partitions = (int) pg_prevpower2_32(Max(MIN_PARTITIONS, Min(chunks, MAX_PARTITIONS)));
	int writers = 1 + spec->participants;
	const Size sizes[] = {
		[KEY_SHARED] = offsetof(JobShared, modified_by_column) +
					   spec->column_count * sizeof(pg_atomic_uint64),
		[KEY_COLUMNS] = spec->column_count * sizeof(JobColumn),
		[KEY_PROD_QUERY] = strlen(queries[PROD]) + 1,
		[KEY_CI_QUERY] = strlen(queries[CI]) + 1,
		[KEY_RECORDS] = spill_directory_size(writers, partitions),
		[KEY_DIFFERENCES] = spill_directory_size(writers, DIFFERENCE_STATUSES),
	};
	void *pieces[KEY_COUNT];
	dsm_segment *segment = create_segment(sizes, pieces);
	Job *job;

	init_shared(pieces[KEY_SHARED], spec, partitions, segment);
	memcpy(pieces[KEY_COLUMNS], columns, sizes[KEY_COLUMNS]);
	foreach_side(side)
		memcpy(pieces[KEY_PROD_QUERY + side], queries[side], sizes[KEY_PROD_QUERY + side]);
	spill_directory_init(pieces[KEY_RECORDS], KEY_RECORDS, writers, partitions);
	spill_directory_init(pieces[KEY_DIFFERENCES], KEY_DIFFERENCES, writers,
						 DIFFERENCE_STATUSES);

	/* Alone, the leader keeps its buffers while it pairs, so each gets half. */
	job = job_in_segment(segment);
	job->memory = spec->memory / 2;
	return job;
}

void
job_detach(Job *job)
{
	spill_detach(job->records);
	spill_detach(job->differences);
	dsm_detach(job->segment);
}

static void
take_part(Job *job, Phase phase, int participant)
{
	job->participant = participant;
	job->memory = job->spec->memory / job->spec->participants;
	if (phase == PHASE_SCAN)
		scan_share(job);
	else
		pair_share(job);
	spill_publish(job->records);
	spill_publish(job->differences);
}

extern PGDLLEXPORT void dbt_state_worker_main(dsm_segment *segment, shm_toc *toc);

void
dbt_state_worker_main(dsm_segment *segment pg_attribute_unused(), shm_toc *toc)
{
	const Assignment *assignment = shm_toc_lookup(toc, 0, false);
	dsm_segment *job_segment = dsm_attach(assignment->job);
	Job *job;

	if (job_segment == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("could not map dynamic shared memory segment"));
	job = job_in_segment(job_segment);
	SharedFileSetAttach(&job->shared->fileset, job_segment);
	take_part(job, assignment->phase, 2 + ParallelWorkerNumber);
	job_detach(job);
}

void
job_run_in_parallel(Job *job, Phase phase)
{
	ParallelContext *context;
	Assignment *assignment;

	spill_publish(job->records);

	EnterParallelMode();
	context = CreateParallelContext("$libdir/dbt_state", "dbt_state_worker_main",
									job->spec->participants - 1);
	shm_toc_estimate_keys(&context->estimator, 1);
	shm_toc_estimate_chunk(&context->estimator, sizeof(Assignment));
	InitializeParallelDSM(context);
	assignment = shm_toc_allocate(context->toc, sizeof(Assignment));
	*assignment = (Assignment){dsm_segment_handle(job->segment), phase};
	shm_toc_insert(context->toc, 0, assignment);

	/* The work is claimed piece by piece, so the leader does what no worker turns up for. */
	LaunchParallelWorkers(context);
	elog(DEBUG1, "%s in parallel", phase == PHASE_SCAN ? "scanning" : "pairing");
	take_part(job, phase, 1);
	WaitForParallelWorkersToFinish(context);
	DestroyParallelContext(context);
	ExitParallelMode();
}

void
job_report_progress(Job *job)
{
	JobShared *shared = job->shared;
	uint32 paired =
		Min(pg_atomic_read_u32(&shared->next_partition), (uint32) shared->partitions);

	if (job->title == NULL || progress_interval_ms == 0 ||
		!TimestampDifferenceExceeds(job->last_notice, GetCurrentTimestamp(),
									progress_interval_ms))
		return;
	job->last_notice = GetCurrentTimestamp();
	ereport(NOTICE, errmsg("comparing %s: read " UINT64_FORMAT " and " UINT64_FORMAT
						   " rows, paired %u%%",
						   job->title, pg_atomic_read_u64(&shared->rows_read[PROD]),
						   pg_atomic_read_u64(&shared->rows_read[CI]),
						   100 * paired / shared->partitions));
}
