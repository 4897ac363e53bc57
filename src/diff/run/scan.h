/*
 * scan.h
 *		The phases that read rows.
 */
#ifndef DBT_STATE_DIFF_SCAN_H
#define DBT_STATE_DIFF_SCAN_H

#include "diff/read/reading.h"
#include "diff/run/job.h"

/* For the leader: reads what no worker can, which is queries and temporary tables. */
extern void scan_private_rows(Job *job, const Reading *const readings[2]);

/* Reads ranges of the other tables' blocks, until none is left. */
extern void scan_ranges(Job *job);

/* Reads the rows that the sifting left unsettled, range by range, until none is left. */
extern void scan_unsettled_rows(Job *job);

#endif
