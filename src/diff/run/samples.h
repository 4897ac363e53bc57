/*
 * samples.h
 *		The rows that differ, as JSON.
 */
#ifndef DBT_STATE_DIFF_SAMPLES_H
#define DBT_STATE_DIFF_SAMPLES_H

#include "diff/plan/request.h"
#include "diff/read/reading.h"
#include "diff/run/job.h"

/* The statuses in the order in which their rows are given. */
extern const RowStatus sample_order[DIFFERENCE_STATUSES];

/*
 * Passes the first differences of each status to the request's reader, in the order of their
 * records.  Call it after PHASE_PAIR, on a job whose records have locators.
 */
extern void emit_samples(Job *job, const Reading *const readings[2],
						 const DiffRequest *request);

#endif
