/*
 * job.h
 *		What the processes of one pass over the rows share.
 */
#ifndef DBT_STATE_DIFF_JOB_H
#define DBT_STATE_DIFF_JOB_H

#include "port/atomics.h"
#include "storage/dsm.h"

#include "diff/pair/progress.h"
#include "diff/pair/tally.h"
#include "diff/read/rowspec.h"
#include "diff/run/totals.h"

/* The blocks of all a job's tables are numbered in one run, with prod's first. */
typedef struct JobTable
{
	Oid relid;
	Side side;
	bool is_temporary; /* so that only the leader can read it */
	uint64 first_block;
	BlockNumber blocks;
} JobTable;

/* A row's position is its block in that run, and then its offset. */
#define OFFSET_BITS 12

static inline uint64
position_of(uint64 block, OffsetNumber offset)
{
	return block << OFFSET_BITS | offset;
}

static inline uint64
block_at(uint64 position)
{
	return position >> OFFSET_BITS;
}

static inline OffsetNumber
offset_at(uint64 position)
{
	return position & ((1 << OFFSET_BITS) - 1);
}

/* In the order in which they can come.  See README.md. */
typedef enum Phase
{
	PHASE_NONE,
	PHASE_SUM,		   /* rows -> the sums of buckets */
	PHASE_TOTAL,	   /* rows -> the Totals of columns */
	PHASE_FINGERPRINT, /* rows -> fingerprints */
	PHASE_SIFT,		   /* fingerprints -> the positions of unsettled rows */
	PHASE_REREAD,	   /* the rows at those positions -> records */
	PHASE_RECORD,	   /* rows -> records */
	PHASE_PAIR,		   /* records -> counts and differences */
	PHASE_COUNT
} Phase;

/* The spills by which one phase hands over to the next. */
typedef enum SpillId
{
	SPILL_FINGERPRINTS, /* partitioned by the hash of the key */
	SPILL_UNSETTLED,	/* by range of blocks */
	SPILL_RECORDS,		/* by the hash of the key */
	SPILL_DIFFERENCES,	/* by RowStatus */
	SPILL_COUNT
} SpillId;

/* Fixed when the job is made. */
typedef struct JobSpec
{
	RecordLayout layout;
	int table_count;
	uint64 blocks;		 /* of all the tables */
	uint64 block_step;	 /* 1, unless only a sample of each table is read */
	bool uses_ring;		 /* read through a small ring of buffers, to spare the cache */
	bool has_one_layout; /* every table stores the compared columns, and no others, alike */

	/* For PHASE_SUM: each of the spec's buckets is split by this many more bits. */
	int split_bits;
	int sum_count;

	bool has_totals; /* for PHASE_TOTAL */

	int partitions; /* of rows by the hash of their key; a power of 2 */
	int ranges;		/* of blocks */
	uint64 blocks_per_range;
	int participants; /* the leader, and the most workers that may join it */
	Size memory;	  /* for all of them together */
} JobSpec;

/* A BucketSum that all participants add to. */
typedef struct SharedSum
{
	pg_atomic_uint64 rows;
	pg_atomic_uint64 hashes;
} SharedSum;

/* The part of a job that lies in shared memory: its spec, its progress and its counts. */
typedef struct JobShared
{
	JobSpec spec;
	SharedFileSet fileset;
	pg_atomic_uint32 claimed[PHASE_COUNT]; /* how many ranges or partitions were taken */

	pg_atomic_uint64 rows_read[2];
	pg_atomic_uint64 rows_by_status[ROW_IDENTICAL + 1];
	pg_atomic_uint64 nonunique_keys;
	pg_atomic_uint64 modified_by_column[FLEXIBLE_ARRAY_MEMBER];
} JobShared;

/* One process's handle on a job. */
typedef struct Job
{
	dsm_segment *segment;
	JobShared *shared;
	const JobSpec *spec;
	RowSpec rows;
	const JobTable *tables;
	const Tolerance *tolerances;
	SharedSum *sums;
	Totals *totals; /* see job_totals */
	Spill *spills[SPILL_COUNT];

	Phase phase;
	int writer;	 /* its number as a writer of spills; see phases.c */
	Size memory; /* this process's share, in this phase */
	Progress progress;
} Job;

/*
 * For the leader: makes a job in a new segment of shared memory, with copies of all these.
 * There is a tolerance for each column, unless they are NULL.
 */
extern Job *job_create(const JobSpec *spec, const RowSpec *rows, const JobTable *tables,
					   const Tolerance *tolerances);

/* For a worker: joins the leader's job. */
extern Job *job_attach(dsm_handle handle);

/* Leaves the job.  The last process to do so removes its files. */
extern void job_detach(Job *job);

/*
 * Takes the next of the current phase's pieces of work, which are numbered from 0 to
 * piece_count - 1.  No two processes get the same one.  Returns false if none is left.
 */
extern bool job_claim(Job *job, int piece_count, int *piece);

/* The index of the table that holds this block. */
extern int job_table_at(const Job *job, uint64 block);

/* What one writer has gathered of a side, by column. */
static inline Totals *
job_totals(const Job *job, int writer, Side side)
{
	return job->totals + (Size) (2 * writer + side) * job->spec->layout.column_count;
}

/* The leader counts twice; see phases.c. */
static inline int
writer_count(const JobSpec *spec)
{
	return 1 + spec->participants;
}

/* Gives the leader a chance to send a notice.  In a worker it does nothing. */
static inline void
job_report_progress(const Job *job)
{
	job->progress.report(job->progress.argument);
}

#endif
