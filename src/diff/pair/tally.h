/*
 * tally.h
 *		Comparing and counting the records that the pairing has matched up.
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

/* How many statuses stand for a difference.  They are those before ROW_IDENTICAL. */
#define DIFFERENCE_STATUSES 3

/* One process's counts. */
typedef struct Tally
{
	int64 rows_by_status[ROW_IDENTICAL + 1];
	int64 nonunique_keys; /* keys that repeat on either side */
	int64 *modified_by_column;

	RecordLayout layout;
	ToleranceTest *tolerances; /* by column */

	/*
	 * If records have locators, those that differ are written here, each to the partition
	 * whose number is its RowStatus.  A modified row is prod's record, with ci's as a suffix.
	 */
	Spill *differences;

	int *changed;		 /* left by find_changed_columns */
	StringInfoData pair; /* room to put a modified row together */
	MemoryContext scratch;
} Tally;

/*
 * Takes a tolerance for each column.  The spill may be NULL if no record with a locator will be
 * counted.  The tally lives in the current memory context.
 */
extern Tally *tally_begin(RecordLayout layout, const Tolerance *tolerances, Spill *differences);

/*
 * Takes two records with one key.  It puts the numbers of the columns that differ beyond their
 * tolerance in tally->changed, and returns how many there are.
 */
extern int find_changed_columns(Tally *tally, Str prod, Str ci);

/*
 * Counts two records as identical or modified, for a key that each side has once.  Returns
 * false, and counts nothing, if their keys are not the same.
 */
extern bool tally_pair(Tally *tally, Str prod, Str ci);

/* Counts a record that nothing on the other side matches, as added or removed. */
extern void tally_leftover(Tally *tally, Str record);

#endif
