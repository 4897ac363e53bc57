/*
 * pair.h
 *		Matching up the records of each partition.
 */
#ifndef DBT_STATE_DIFF_PAIR_H
#define DBT_STATE_DIFF_PAIR_H

#include "diff/pair/progress.h"
#include "diff/pair/tally.h"

typedef struct Pairer Pairer;

/*
 * Returns a pairer that counts into the tally.  It lives in the current memory context, which
 * must also be current for the calls that follow.
 */
extern Pairer *pairer_begin(Tally *tally, Size memory);

/*
 * Counts the keys of a partition that a hash table can settle, and keeps the other records for
 * pairer_end.  The partition must hold every record of each key that it holds.
 */
extern void pair_partition(Pairer *pairer, Spill *spill, int partition);

/* Sorts and counts the records that were kept.  Until then, the tally is not complete. */
extern void pairer_end(Pairer *pairer, Progress progress);

#endif
