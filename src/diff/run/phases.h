/*
 * phases.h
 *		Running one phase of a job, in the leader alone or with parallel workers.
 */
#ifndef DBT_STATE_DIFF_PHASES_H
#define DBT_STATE_DIFF_PHASES_H

#include "diff/read/reading.h"
#include "diff/run/job.h"

/*
 * For the leader: runs a phase to its end, with workers if it has enough to do.  Phases come in
 * their order, and each once.  The readings, either of which may be NULL, are for the rows that
 * only the leader can read.
 */
extern void run_phase(Job *job, Phase phase, const Reading *const readings[2]);

#endif
