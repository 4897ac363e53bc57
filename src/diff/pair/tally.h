/*
 * tally.h
 *		Judging and counting the records that the pairing has matched up.
 */
#ifndef DBT_STATE_DIFF_TALLY_H
#define DBT_STATE_DIFF_TALLY_H

#include "diff/encode/tolerance.h"
#include "diff/pair/record.h"
#include "diff/pair/spill.h"

typedef enum RowStatus
{
	ROW_ADDED,
	ROW_REMOVED,
	ROW_MODIFIED,
	ROW_IDENTICAL
} RowStatus;

/* Those before ROW_IDENTICAL. */
#define DIFFERENCE_STATUSES 3

/* One process's counts. */
typedef struct Tally
{
	int64 rows_by_status[ROW_IDENTICAL + 1];
	int64 nonunique_keys;
	int64 *modified_by_column;

	RecordLayout layout;
	ToleranceTest *tolerances; /* by column */

	/*
	 * If records have locators, it gets those that differ, with their status for a partition.
	 * A modified row is prod's record, with ci's as a suffix.
	 */
	Spill *differences;

	int *changed; /* left by find_changed_columns */
	StringInfoData pair;
	MemoryContext scratch;
} Tally;

/* Takes a tolerance for each column. */
extern Tally *tally_begin(RecordLayout layout, const Tolerance *tolerances, Spill *differences);

/* Takes two records with one key.  Returns how many column numbers it left in "changed". */
extern int find_changed_columns(Tally *tally, Str prod, Str ci);

/* For a key that each side has once.  Returns false if the two keys are not the same. */
extern bool tally_pair(Tally *tally, Str prod, Str ci);

/* For a record that nothing on the other side matches. */
extern void tally_leftover(Tally *tally, Str record);

#endif
