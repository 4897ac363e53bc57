/*
 * samples.h
 *		The rows that differ, as JSON.
 */
#ifndef DBT_STATE_DIFF_SAMPLES_H
#define DBT_STATE_DIFF_SAMPLES_H

#include "diff/plan/request.h"
#include "diff/read/reading.h"
#include "diff/run/job.h"

extern const RowStatus sample_order[DIFFERENCE_STATUSES];

/* Passes the first differences of each status to the request's reader. */
extern void emit_samples(Job *job, const Reading *const readings[2],
						 const DiffRequest *request);

#endif
