/*
 * merge.h
 *		Matching up sorted records, however often a key or a row repeats.
 */
#ifndef DBT_STATE_MERGE_H
#define DBT_STATE_MERGE_H

#include "diff/pair/progress.h"
#include "diff/pair/sorter.h"
#include "diff/pair/tally.h"

/* A ChunkReader that adds the records to a Sorter. */
extern void sort_chunk(Str chunk, void *sorter);

/*
 * Counts all the sorter's records into the tally.  The sorter must hold every record of each
 * key that it holds.
 */
extern void merge_records(Tally *tally, Sorter *records, Size memory, Progress progress);

#endif
