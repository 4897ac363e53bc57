/*
 * sink.h
 *		What the job's phase makes of each row: a sum, totals, a fingerprint or a record.
 */
#ifndef DBT_STATE_DIFF_SINK_H
#define DBT_STATE_DIFF_SINK_H

#include "diff/read/heap.h"
#include "diff/run/job.h"

/*
 * The locator of a table's row is its position, big-endian in this many bytes.  That of a
 * query's row is the row itself as a heap tuple, which is always longer.
 */
#define POSITION_SIZE 6

/* One process's state, for the rows of one table or query at a time. */
typedef struct Sink Sink;

/* Returns a sink for the job's current phase, in the current memory context. */
extern Sink *sink_begin(Job *job);

/* Adds the last of this process's counts and sums to the job's. */
extern void sink_end(Sink *sink);

/*
 * Call one of these before the rows of each query or table, to say which side they are on and
 * which columns they have.
 */
extern void sink_expect(Sink *sink, Side side, TupleDesc columns);
extern void sink_expect_table(Sink *sink, Side side, const HeapReader *reader);

/*
 * Takes some visible rows of the page that the reader has loaded, which is this block of the
 * job.  It leaves out those outside the window.
 */
extern void sink_page(Sink *sink, HeapReader *reader, uint64 block, const OffsetNumber *offsets,
					  int count);

/* A RowReader whose argument is the sink.  The rows must all be in the window. */
extern void sink_queried_row(TupleTableSlot *row, void *argument);

#endif
