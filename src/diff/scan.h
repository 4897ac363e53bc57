/*
 * scan.h
 *		The first phase: from rows to partitioned records.
 */
#ifndef DBT_STATE_SCAN_H
#define DBT_STATE_SCAN_H

#include "diff/job.h"

/* The leader reads the sides that cannot be split. */
extern void scan_alone(Job *job);

/* A participant reads ranges of the others, until none is left. */
extern void scan_share(Job *job);

#endif
