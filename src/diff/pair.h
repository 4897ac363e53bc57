/*
 * pair.h
 *		The second phase: matching up the records of each partition.
 */
#ifndef DBT_STATE_PAIR_H
#define DBT_STATE_PAIR_H

#include "diff/job.h"

/* Takes partitions until none is left. */
extern void pair_share(Job *job);

#endif
