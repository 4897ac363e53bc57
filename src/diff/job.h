/*
 * job.h
 *		What the processes of one comparison share.
 *
 * A comparison has two phases.  The scan turns each row of both sides into a record, and
 * sorts the records into partitions by the hash of their key.  The pairing takes one
 * partition at a time, small enough for the cache, and matches its records up.  Parallel
 * workers take part in both, and no row passes from one process to another.
 */
#ifndef DBT_STATE_JOB_H
#define DBT_STATE_JOB_H

#include "port/atomics.h"
#include "storage/dsm.h"

#include "diff/relation.h"
#include "diff/spill.h"

typedef enum RowStatus
{
	ROW_ADDED,
	ROW_REMOVED,
	ROW_MODIFIED,
	ROW_IDENTICAL
} RowStatus;

#define DIFFERENCE_STATUSES 3

/* How the rows of one side are read.  The query's first outputs are the compared columns. */
typedef struct JobSide
{
	Oid relid;
	bool has_row_addresses; /* then its last two outputs are tableoid and ctid */
	bool prefers_index;
	BlockNumber split_blocks; /* how many the participants share; 0 if the leader reads alone */
} JobSide;

typedef struct JobColumn
{
	Oid types[2];
	bool is_tolerant;
} JobColumn;

typedef struct JobSpec
{
	JobSide sides[2];
	int column_count;
	int key_count;
	float8 tolerance;
	bool wants_rows;
	int participants;
	Size memory;
} JobSpec;

typedef struct JobShared
{
	JobSpec spec;
	int partitions;
	SharedFileSet fileset;

	pg_atomic_uint32 next_range;
	pg_atomic_uint32 next_partition;
	pg_atomic_uint64 rows_read[2];
	pg_atomic_uint64 rows_by_status[ROW_IDENTICAL + 1];
	pg_atomic_uint64 nonunique_keys;
	pg_atomic_uint64 modified_by_column[FLEXIBLE_ARRAY_MEMBER];
} JobShared;

/* One process's view. */
typedef struct Job
{
	dsm_segment *segment;
	JobShared *shared;
	const JobSpec *spec;
	const JobColumn *columns;
	const char *queries[2]; /* each ends in a WHERE clause */

	Spill *records;		/* partitioned by hash */
	Spill *differences; /* partitioned by RowStatus */

	/* As a writer, the leader is 0 while it works alone.  Participants count from 1. */
	int participant;
	Size memory;

	/* The leader's. */
	const char *title;
	TimestampTz last_notice;
} Job;

extern Job *job_create(const JobSpec *spec, const JobColumn *columns, const char *queries[2]);
extern void job_detach(Job *job);

/* Runs scan_share or pair_share in the leader, and in as many workers as can be had. */
typedef enum Phase
{
	PHASE_SCAN,
	PHASE_PAIR
} Phase;

extern void job_run_in_parallel(Job *job, Phase phase);

/* Cheap, and does nothing in a worker or until it is time. */
extern void job_report_progress(Job *job);

#endif
