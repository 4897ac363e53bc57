/*
 * sink.c
 *		What the job's phase makes of each row: a sum, totals, a fingerprint or a record.
 */
#include "postgres.h"

#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "diff/pair/sift.h"
#include "diff/read/source.h"
#include "diff/run/sink.h"

StaticAssertDecl(POSITION_SIZE *BITS_PER_BYTE >= POSITION_BITS &&
					 POSITION_SIZE < SizeofHeapTupleHeader,
				 "a locator's length tells its kind");

#define ROWS_PER_REPORT 1024

/* In place of a position, for a row that a second read might not find as it was. */
#define NO_POSITION PG_UINT64_MAX

typedef struct SinkColumn
{
	Encoder *encoder;
	int place; /* among the values of a row */
	TotalsKind kind;
} SinkColumn;

struct Sink
{
	Job *job;
	int key_width;				 /* how many cells the hash of the key covers */
	StringInfoData record;		 /* the cells of the current row are put together here */
	BucketSum *sums;			 /* this process's, in PHASE_SUM */
	Totals *totals[2];			 /* the same in PHASE_TOTAL, by Side and column */
	MemoryContext source_memory; /* for the encoders of the current table or query */
	MemoryContext row_memory;

	/* For the current table or query. */
	Side side;
	SinkColumn *columns;
	int key_reach;	/* how many of a row's values hold its key */
	int row_reach;	/* and how many hold all its compared columns */
	int time_place; /* of the event time, if a table's rows are held against a window */
	Oid time_type;
	TupleDesc row_type;
	int unreported_rows; /* not yet added to the job's count */
};

Sink *
sink_begin(Job *job)
{
	Sink *sink = palloc0(sizeof(Sink));
	int count = job->spec->layout.column_count;

	Assert(job->phase != PHASE_NONE && job->phase != PHASE_SIFT && job->phase != PHASE_PAIR);
	sink->job = job;
	sink->key_width = rowspec_key_width(&job->rows);
	sink->columns = palloc(count * sizeof(SinkColumn));
	initStringInfo(&sink->record);
	enlargeStringInfo(&sink->record, (count + 1) * CELL_ROOM);
	sink->source_memory = AllocSetContextCreate(CurrentMemoryContext, "dbt_state encoders",
												ALLOCSET_DEFAULT_SIZES);
	sink->row_memory =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state row", ALLOCSET_DEFAULT_SIZES);
	if (job->phase == PHASE_SUM)
		sink->sums = palloc0(job->spec->sum_count * sizeof(BucketSum));
	else if (job->phase == PHASE_TOTAL)
	{
		foreach_side(side)
			sink->totals[side] = palloc0(count * sizeof(Totals));
	}
	else
		spill_begin_writing(
			job->spills[job->phase == PHASE_FINGERPRINT ? SPILL_FINGERPRINTS : SPILL_RECORDS],
			job->writer, job->memory);
	return sink;
}

/* Adds the rows since the last report to the job's count. */
static void
report_rows(Sink *sink)
{
	Job *job = sink->job;

	/* Rows that are reread were counted when they were fingerprinted. */
	if (job->phase != PHASE_REREAD)
		pg_atomic_fetch_add_u64(&job->shared->rows_read[sink->side], sink->unreported_rows);
	sink->unreported_rows = 0;
	job_report_progress(job);
}

void
sink_end(Sink *sink)
{
	Job *job = sink->job;

	report_rows(sink);
	foreach_side(side)
		for (int i = 0; sink->totals[side] && i < job->spec->layout.column_count; i++)
			totals_merge(&job_totals(job, job->writer, side)[i], &sink->totals[side][i]);
	for (int i = 0; sink->sums && i < job->spec->sum_count; i++)
	{
		pg_atomic_fetch_add_u64(&job->sums[i].rows, (int64) sink->sums[i].rows);
		pg_atomic_fetch_add_u64(&job->sums[i].hashes, (int64) sink->sums[i].hashes);
	}
}

void
sink_expect(Sink *sink, Side side, TupleDesc columns)
{
	const RowSpec *rows = &sink->job->rows;
	MemoryContext caller;

	if (sink->unreported_rows > 0)
		report_rows(sink);
	MemoryContextReset(sink->source_memory);
	caller = MemoryContextSwitchTo(sink->source_memory);
	sink->side = side;
	sink->row_type = columns;
	sink->key_reach = sink->row_reach = 0;
	for (int i = 0; i < list_length(rows->columns); i++)
	{
		int place = require_column(columns, list_nth(rows->columns, i));
		Oid type = TupleDescAttr(columns, place)->atttypid;

		sink->columns[i] = (SinkColumn){encoder_for_column(type, rows->encodings[i]), place,
										totals_kind_of(getBaseType(type))};
		sink->row_reach = Max(sink->row_reach, place + 1);
		if (i < sink->key_width)
			sink->key_reach = sink->row_reach;
	}
	MemoryContextSwitchTo(caller);
}

void
sink_expect_table(Sink *sink, Side side, const HeapReader *reader)
{
	const char *event_time = sink->job->rows.event_time;

	sink_expect(sink, side, reader->row.type);
	if (event_time)
	{
		sink->time_place = require_column(reader->row.type, event_time);
		sink->time_type = time_column(reader->row.type, event_time).type;
	}
}

/*
 * Writes the cells of the compared columns from "from" up to "to", whose values must be loaded.
 */
static inline char *
put_cells(const Sink *sink, const LazyRow *row, int from, int to, char *out)
{
	for (const SinkColumn *column = sink->columns + from; column < sink->columns + to; column++)
		out =
			encode(column->encoder, row->values[column->place], row->nulls[column->place], out);
	return out;
}

/* Appends the cells that follow the key's. */
static inline char *
put_other_cells(const Sink *sink, LazyRow *row, char *key_end)
{
	lazy_row_load(row, sink->row_reach);
	return put_cells(sink, row, sink->key_width, sink->job->spec->layout.column_count, key_end);
}

/*
 * A hash of the whole row, which is the same for equal rows on any server.  put_key must come
 * first.
 */
static inline uint64
hash_of_cells(const Sink *sink, LazyRow *row, char *key_end)
{
	const char *start = sink->record.data;

	/* Without a key, they have been digested already. */
	if (sink->job->rows.key_count == 0)
		return digest_load(start + 1).low64;
	return XXH3_64bits(start, put_other_cells(sink, row, key_end) - start);
}

/*
 * A hash of the whole row, for sifting.  Where the tables have one layout, equal bytes are
 * equal values, so they need no encoding.  That does not hold for a value that lies in a TOAST
 * table, or for a column that was added after the row was written.
 */
static inline uint64
fingerprint_of(const Sink *sink, LazyRow *row, char *key_end)
{
	/* Keeps a row whose bytes happen to be the cells of another from passing for it. */
	const uint64 mark_of_bytes = UINT64CONST(0x9E3779B97F4A7C15);
	HeapTupleHeader header = row->tuple.t_data;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only heap rows get here */
	int width = HeapTupleHeaderGetNatts(header);
	uint64 hash;

	if (!sink->job->spec->has_one_layout || HeapTupleHasExternal(&row->tuple) ||
		width != row->type->natts)
		return hash_of_cells(sink, row, key_end);
	hash = XXH3_64bits((char *) header + header->t_hoff, row->tuple.t_len - header->t_hoff);
	if (HeapTupleHasNulls(&row->tuple))
		hash = XXH3_64bits_withSeed(header->t_bits, BITMAPLEN(width), hash);
	return hash ^ mark_of_bytes;
}

static inline int
partition_of(const Sink *sink, uint64 key_hash)
{
	return (int) (key_hash >> 32) & (sink->job->spec->partitions - 1);
}

/* Ends the record with what finder.c needs to get the row's values again. */
static void
append_locator(Sink *sink, const LazyRow *row, uint64 position)
{
	if (position == NO_POSITION)
	{
		HeapTuple tuple = heap_form_tuple(sink->row_type, row->values, row->nulls);

		append_suffix(&sink->record, (Str){(const char *) tuple->t_data, (int) tuple->t_len});
	}
	else
	{
		uint64 bytes = pg_hton64(position);

		append_suffix(&sink->record, str_rest((Str){(const char *) &bytes, sizeof(bytes)},
											  sizeof(bytes) - POSITION_SIZE));
	}
}

/* Completes the record that put_key began, and writes it to its partition. */
static inline void
add_record(Sink *sink, LazyRow *row, uint64 position, char *key_end, uint64 key_hash)
{
	Job *job = sink->job;
	char *end = put_other_cells(sink, row, key_end);

	*end++ = (char) sink->side;
	sink->record.len = (int) (end - sink->record.data);
	if (job->spec->layout.has_locators)
		append_locator(sink, row, position);
	spill_add(job->spills[SPILL_RECORDS], partition_of(sink, key_hash),
			  str_of_buffer(&sink->record));
}

/* Leaves the key at the start of the record, and returns its end. */
static inline char *
put_key(const Sink *sink, LazyRow *row)
{
	char *start = sink->record.data;
	char *end;

	lazy_row_load(row, sink->key_reach);
	end = put_cells(sink, row, 0, sink->key_width, start);

	/* Rows that have no column in common are not equal. */
	if (unlikely(sink->key_width == 0))
		*end++ = (char) sink->side;
	return finish_key(start, end, sink->job->rows.key_count);
}

/* Makes of one row what the phase calls for, unless the spec's buckets leave it out. */
static pg_attribute_always_inline void
sink_row(Sink *sink, LazyRow *row, uint64 position)
{
	Job *job = sink->job;
	const BucketSet *buckets = job->rows.buckets;
	char *start = sink->record.data;
	char *key_end = put_key(sink, row);
	uint64 key_hash = hash_of_key((Str){start, (int) (key_end - start)});
	int bucket = 0;

	if (buckets)
	{
		bucket = bucket_index(buckets, key_hash);
		if ((bucket == NOT_IN_SET) != job->rows.skips_buckets)
			return;
	}

	sink->unreported_rows++;
	if (job->phase == PHASE_FINGERPRINT)
		add_fingerprint(job->spills[SPILL_FINGERPRINTS], partition_of(sink, key_hash),
						(uint32) key_hash, fingerprint_of(sink, row, key_end), sink->side,
						position);
	else if (job->phase == PHASE_SUM)
	{
		int split_bits = job->spec->split_bits;
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a sum has buckets */
		uint64 rest_of_hash = key_hash >> buckets->bits;
		BucketSum *sum =
			&sink->sums[bucket << split_bits | (int) (rest_of_hash & ((1U << split_bits) - 1))];

		sum->rows++;
		sum->hashes += hash_of_cells(sink, row, key_end);
	}
	else
		add_record(sink, row, position, key_end, key_hash);
}

static inline void
add_to_totals(Sink *sink, LazyRow *row)
{
	Totals *totals = sink->totals[sink->side];

	sink->unreported_rows++;
	lazy_row_load(row, sink->row_reach);
	for (int i = 0; i < sink->job->spec->layout.column_count; i++)
	{
		SinkColumn column = sink->columns[i];

		if (row->nulls[column.place])
			totals[i].nulls++;
		else
			totals_add(&totals[i], column.kind, row->values[column.place]);
	}
}

/* A row with no event time is in every window. */
static inline bool
is_in_window(const Sink *sink, LazyRow *row)
{
	int place = sink->time_place;

	lazy_row_load(row, place + 1);
	return row->nulls[place] || span_holds(sink->job->rows.window,
										   time_of_value(sink->time_type, row->values[place]));
}

void
sink_page(Sink *sink, HeapReader *reader, uint64 block, const OffsetNumber *offsets, int count)
{
	MemoryContext caller = MemoryContextSwitchTo(sink->row_memory);
	bool has_window = sink->job->rows.event_time != NULL;

	Assert(sink->row_type == reader->row.type);
	for (int i = 0; i < count; i++)
	{
		LazyRow *row = heap_reader_row(reader, offsets[i]);

		if (has_window && !is_in_window(sink, row))
			continue;
		if (sink->job->phase == PHASE_TOTAL)
			add_to_totals(sink, row);
		else
			sink_row(sink, row, position_of(block, offsets[i]));

		/* Values that were compressed or out of line take long, and leave memory behind. */
		if (unlikely(!sink->row_memory->isReset))
		{
			MemoryContextReset(sink->row_memory);
			CHECK_FOR_INTERRUPTS();
		}
	}
	MemoryContextSwitchTo(caller);
	if (sink->unreported_rows >= ROWS_PER_REPORT)
		report_rows(sink);
}

void
sink_queried_row(TupleTableSlot *row, void *argument)
{
	Sink *sink = argument;
	LazyRow loaded = {
		.values = row->tts_values, .nulls = row->tts_isnull, .loaded = row->tts_nvalid};

	Assert(sink->job->phase == PHASE_SUM || sink->job->phase == PHASE_RECORD);
	Assert(row->tts_nvalid >= sink->row_reach);
	sink_row(sink, &loaded, NO_POSITION);
	if (sink->unreported_rows >= ROWS_PER_REPORT)
		report_rows(sink);
}
