/*
 * finder.h
 *		From a record back to the values of its row.
 */
#ifndef DBT_STATE_DIFF_FINDER_H
#define DBT_STATE_DIFF_FINDER_H

#include "diff/read/reading.h"
#include "diff/run/job.h"

typedef struct RowFinder RowFinder;

/*
 * Only the leader can find rows, in the job's snapshot, and only if the records have locators.
 * The finder lives in the current memory context.
 */
extern RowFinder *finder_begin(const Job *job, const Reading *const readings[2]);

extern void finder_end(RowFinder *finder);

/*
 * Fills in the values of a record's row, for the shown columns of its side.  They are copies,
 * in the current memory context.
 */
extern void find_row(RowFinder *finder, Str record, Datum *values, bool *nulls);

#endif
