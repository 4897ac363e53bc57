/*
 * job.c
 *		What the processes of one pass over the rows share.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "storage/shm_toc.h"

#include "diff/run/job.h"
#include "util/json_builder.h"

#define JOB_MAGIC 0x64627473

StaticAssertDecl(MaxHeapTuplesPerPage < 1 << OFFSET_BITS, "an offset fits in a position");

/* The keys in the table of contents of a job's segment. */
enum
{
	PIECE_SHARED,
	PIECE_ROWS,
	PIECE_TABLES,
	PIECE_TOLERANCES,
	PIECE_SUMS,
	PIECE_TOTALS,
	PIECE_FIRST_SPILL,
	PIECE_COUNT = PIECE_FIRST_SPILL + SPILL_COUNT
};

static void
report_nothing(void *argument pg_attribute_unused())
{
}

/* Makes this process's handle on a job whose segment is filled in. */
static Job *
job_in_segment(dsm_segment *segment)
{
	shm_toc *toc = shm_toc_attach(JOB_MAGIC, dsm_segment_address(segment));
	Job *job = palloc0(sizeof(Job));

	job->segment = segment;
	job->shared = shm_toc_lookup(toc, PIECE_SHARED, false);
	job->spec = &job->shared->spec;
	job->rows = rowspec_from_json(json_root(shm_toc_lookup(toc, PIECE_ROWS, false)));
	job->tables = shm_toc_lookup(toc, PIECE_TABLES, false);
	job->tolerances = shm_toc_lookup(toc, PIECE_TOLERANCES, false);
	job->sums = shm_toc_lookup(toc, PIECE_SUMS, false);
	job->totals = shm_toc_lookup(toc, PIECE_TOTALS, false);
	for (int id = 0; id < SPILL_COUNT; id++)
		job->spills[id] = spill_attach(shm_toc_lookup(toc, PIECE_FIRST_SPILL + id, false),
									   &job->shared->fileset);
	job->progress = (Progress){report_nothing, NULL};
	return job;
}

/*
 * Makes a segment with pieces of these sizes, and sets their addresses.  They are not zeroed.
 */
static dsm_segment *
create_segment(const Size sizes[PIECE_COUNT], void *pieces[PIECE_COUNT])
{
	shm_toc_estimator estimator;
	dsm_segment *segment;
	shm_toc *toc;

	shm_toc_initialize_estimator(&estimator);
	shm_toc_estimate_keys(&estimator, PIECE_COUNT);
	for (int key = 0; key < PIECE_COUNT; key++)
		shm_toc_estimate_chunk(&estimator, sizes[key]);

	segment = dsm_create(shm_toc_estimate(&estimator), 0);
	toc = shm_toc_create(JOB_MAGIC, dsm_segment_address(segment), shm_toc_estimate(&estimator));
	for (int key = 0; key < PIECE_COUNT; key++)
	{
		pieces[key] = shm_toc_allocate(toc, sizes[key]);
		shm_toc_insert(toc, key, pieces[key]);
	}
	return segment;
}

static void
init_shared(JobShared *shared, const JobSpec *spec, dsm_segment *segment)
{
	shared->spec = *spec;
	SharedFileSetInit(&shared->fileset, segment);
	for (int phase = 0; phase < PHASE_COUNT; phase++)
		pg_atomic_init_u32(&shared->claimed[phase], 0);
	pg_atomic_init_u64(&shared->nonunique_keys, 0);
	foreach_side(side)
		pg_atomic_init_u64(&shared->rows_read[side], 0);
	for (int status = 0; status <= ROW_IDENTICAL; status++)
		pg_atomic_init_u64(&shared->rows_by_status[status], 0);
	for (int column = 0; column < spec->layout.column_count; column++)
		pg_atomic_init_u64(&shared->modified_by_column[column], 0);
}

static void
init_sums(SharedSum *sums, int count)
{
	for (int i = 0; i < count; i++)
	{
		pg_atomic_init_u64(&sums[i].rows, 0);
		pg_atomic_init_u64(&sums[i].hashes, 0);
	}
}

Job *
job_create(const JobSpec *spec, const RowSpec *rows, const JobTable *tables,
		   const Tolerance *tolerances)
{
	const Jsonb *rows_json = DatumGetJsonbP(json_to_datum(rowspec_to_json(rows)));
	int column_count = spec->layout.column_count;
	int writers = writer_count(spec);
	const int partitions[] = {[SPILL_FINGERPRINTS] = spec->partitions,
							  [SPILL_UNSETTLED] = spec->ranges,
							  [SPILL_RECORDS] = spec->partitions,
							  [SPILL_DIFFERENCES] = DIFFERENCE_STATUSES};
	Size sizes[PIECE_COUNT] = {
		[PIECE_SHARED] =
			offsetof(JobShared, modified_by_column) + column_count * sizeof(pg_atomic_uint64),
		[PIECE_ROWS] = VARSIZE(rows_json),
		[PIECE_TABLES] = spec->table_count * sizeof(JobTable),
		[PIECE_TOLERANCES] = column_count * sizeof(Tolerance),
		[PIECE_SUMS] = spec->sum_count * sizeof(SharedSum),
		[PIECE_TOTALS] = spec->has_totals ? sizeof(Totals) * 2 * writers * column_count : 0,
	};
	void *pieces[PIECE_COUNT];
	dsm_segment *segment;

	Assert(column_count == list_length(rows->columns) &&
		   spec->layout.key_count == rows->key_count);
	Assert(spec->partitions > 0 && (spec->partitions & (spec->partitions - 1)) == 0);
	Assert(spec->ranges * spec->blocks_per_range >= spec->blocks);
	for (int id = 0; id < SPILL_COUNT; id++)
		sizes[PIECE_FIRST_SPILL + id] = spill_directory_size(writers, partitions[id]);
	segment = create_segment(sizes, pieces);

	init_shared(pieces[PIECE_SHARED], spec, segment);
	memcpy(pieces[PIECE_ROWS], rows_json, sizes[PIECE_ROWS]);
	memcpy(pieces[PIECE_TABLES], tables, sizes[PIECE_TABLES]);
	for (int column = 0; column < column_count; column++)
		((Tolerance *) pieces[PIECE_TOLERANCES])[column] =
			tolerances ? tolerances[column] : NO_TOLERANCE;
	init_sums(pieces[PIECE_SUMS], spec->sum_count);
	memset(pieces[PIECE_TOTALS], 0, sizes[PIECE_TOTALS]);
	for (int id = 0; id < SPILL_COUNT; id++)
		spill_directory_init(pieces[PIECE_FIRST_SPILL + id], id, writers, partitions[id]);
	return job_in_segment(segment);
}

Job *
job_attach(dsm_handle handle)
{
	dsm_segment *segment = dsm_attach(handle);
	Job *job;

	if (segment == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("could not map dynamic shared memory segment"));
	job = job_in_segment(segment);
	SharedFileSetAttach(&job->shared->fileset, segment);
	return job;
}

void
job_detach(Job *job)
{
	for (int id = 0; id < SPILL_COUNT; id++)
		spill_detach(job->spills[id]);
	dsm_detach(job->segment);
}

bool
job_claim(Job *job, int piece_count, int *piece)
{
	Assert(job->phase != PHASE_NONE);
	CHECK_FOR_INTERRUPTS();
	*piece = (int) pg_atomic_fetch_add_u32(&job->shared->claimed[job->phase], 1);
	return *piece < piece_count;
}

int
job_table_at(const Job *job, uint64 block)
{
	int low = 0;
	int high = job->spec->table_count - 1;

	Assert(block < job->spec->blocks);
	while (low < high)
	{
		int middle = (low + high + 1) / 2;

		if (job->tables[middle].first_block <= block)
			low = middle;
		else
			high = middle - 1;
	}
	Assert(block - job->tables[low].first_block < job->tables[low].blocks);
	return low;
}
