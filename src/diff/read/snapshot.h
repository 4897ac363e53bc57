/*
 * snapshot.h
 *		Making sure that a snapshot shows the tables as they really were.
 */
#ifndef DBT_STATE_DIFF_SNAPSHOT_H
#define DBT_STATE_DIFF_SNAPSHOT_H

#include "diff/read/source.h"

/* Takes a snapshot that is as new as the isolation level allows.  The caller pops it. */
extern void push_new_snapshot(void);

/*
 * Raises a serialization failure if the active snapshot is older than one of the source's
 * tables, or than its set of partitions.
 */
extern void require_inputs_in_snapshot(const Source *source);

/*
 * Raises the same if any table that this transaction has only read is newer than the active
 * snapshot.  Call it after reading, to cover what functions have read, which no plan shows.
 */
extern void require_locked_tables_in_snapshot(void);

#endif
