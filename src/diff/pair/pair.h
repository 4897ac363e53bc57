/*
 * pair.h
 *		Matching up the records of each partition.
 */
#ifndef DBT_STATE_DIFF_PAIR_H
#define DBT_STATE_DIFF_PAIR_H

#include "diff/pair/progress.h"
#include "diff/pair/tally.h"

typedef struct Pairer Pairer;

/* Lives in the current memory context. */
extern Pairer *pairer_begin(Tally *tally, Size memory);

/* A partition must hold every record of each key that it holds. */
extern void pair_partition(Pairer *pairer, Spill *spill, int partition);

/* Until this has matched up the repeated keys, the tally is not complete. */
extern void pairer_end(Pairer *pairer, Progress progress);

#endif
