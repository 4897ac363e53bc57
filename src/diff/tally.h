/*
 * tally.h
 *		Judging and counting the records that the pairing has matched up.
 */
#ifndef DBT_STATE_TALLY_H
#define DBT_STATE_TALLY_H

#include "diff/number.h"
#include "diff/record.h"

/* One process's counts. */
typedef struct Tally
{
	Job *job;
	int64 rows_by_status[ROW_IDENTICAL + 1];
	int64 nonunique_keys;
	int64 *modified_by_column;

	Tolerance tolerance;
	int *changed; /* left by find_changed_columns */
	StringInfoData pair;
	MemoryContext scratch;
} Tally;

extern Tally *tally_begin(Job *job);

/* Adds the counts to the job's. */
extern void tally_end(Tally *tally);

/* Takes two records with one key.  Returns how many column numbers it left in "changed". */
extern int find_changed_columns(Tally *tally, Str prod, Str ci);

/* For a key that each side has once.  Returns false if the two keys are not the same. */
extern bool tally_pair(Tally *tally, Str prod, Str ci);

/* For a record that nothing on the other side matches. */
extern void tally_leftover(Tally *tally, Str record);

#endif
