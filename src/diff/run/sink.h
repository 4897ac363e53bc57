/*
 * sink.h
 *		What the job's phase makes of each row: a sum, a fingerprint or a record.
 */
#ifndef DBT_STATE_DIFF_SINK_H
#define DBT_STATE_DIFF_SINK_H

#include "diff/read/heap.h"
#include "diff/run/job.h"

/* A locator is a position in this many bytes, or else the row itself, which is longer. */
#define POSITION_SIZE 6

/* One process's state, for the rows of one table or query at a time. */
typedef struct Sink Sink;

/* Lives in the current memory context. */
extern Sink *sink_begin(Job *job);
extern void sink_end(Sink *sink);

/* The rows that follow are on this side, and have these columns. */
extern void sink_expect(Sink *sink, Side side, TupleDesc columns);
extern void sink_expect_table(Sink *sink, Side side, const HeapReader *reader);

/* Takes some visible rows of the page that the reader has loaded, which is this block of the
 * job. */
extern void sink_page(Sink *sink, HeapReader *reader, uint64 block, const OffsetNumber *offsets,
					  int count);

/* A RowReader, for rows that are all in the window. */
extern void sink_queried_row(TupleTableSlot *row, void *argument);

#endif
