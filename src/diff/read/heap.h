/*
 * heap.h
 *		Reading a local table block by block, without the executor.
 */
#ifndef DBT_STATE_DIFF_HEAP_H
#define DBT_STATE_DIFF_HEAP_H

#include "access/heapam.h"
#include "access/htup_details.h"

#include "util/str.h"

/* The little of an attribute that is needed to step over it. */
typedef struct AttributeLayout
{
	int16 length;
	uint8 alignment; /* in bytes */
	bool is_by_value;
} AttributeLayout;

/* A row whose values are taken out only as far as they are asked for. */
typedef struct LazyRow
{
	Datum *values;
	bool *nulls;
	int loaded; /* how many of the first values are set */

	/* Not set if the row came with all its values loaded. */
	HeapTupleData tuple;
	uint32 next_byte; /* of the tuple's data, after the values that are loaded */
	TupleDesc type;
	const AttributeLayout *layout;
} LazyRow;

typedef struct HeapReader
{
	Relation table;
	HeapScanDesc scan;
	Page page; /* pinned; NULL if none is loaded */
	LazyRow row;
} HeapReader;

/*
 * Reads in the active snapshot.  The caller has locked the table, and checked privileges and
 * row security.  With a ring, what is read does not push other pages out of the shared buffers.
 */
extern HeapReader *heap_reader_open(Oid relid, bool uses_ring);
extern void heap_reader_close(HeapReader *reader);

/*
 * Pins a block in place of the last, and returns the number of its visible rows and their
 * offsets.  Those last until the next call.
 */
extern int heap_reader_load_page(HeapReader *reader, BlockNumber block,
								 const OffsetNumber **offsets);

/* Unpins the loaded page, for a reader that may stay open long without being used. */
extern void heap_reader_release_page(HeapReader *reader);

/* Does every column lie in the same place in both, under the same name and type? */
extern bool have_same_layout(TupleDesc a, TupleDesc b);

/* Takes the offset of a visible row.  Its values last as long as the page. */
static inline LazyRow *
heap_reader_row(HeapReader *reader, OffsetNumber offset)
{
	LazyRow *row = &reader->row;
	ItemId item;

	Assert(reader->page != NULL);
	item = PageGetItemId(reader->page, offset);
	Assert(ItemIdIsNormal(item));
	row->tuple.t_data = (HeapTupleHeader) PageGetItem(reader->page, item);
	row->tuple.t_len = ItemIdGetLength(item);
	row->loaded = 0;
	row->next_byte = 0;
	return row;
}

/*
 * Makes the first "count" values available.  This is heap_deform_tuple, but it can stop and go
 * on: most rows are done with after their key or their event time.
 */
static inline void
lazy_row_load(LazyRow *row, int count)
{
	HeapTupleHeader header = row->tuple.t_data;
	uint32 next = row->next_byte;
	bool has_nulls;
	char *data;

	if (row->loaded >= count)
		return;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): other rows are loaded */
	if (unlikely(HeapTupleHeaderGetNatts(header) < count))
	{
		/* Columns that were added later may have a default. */
		heap_deform_tuple(&row->tuple, row->type, row->values, row->nulls);
		row->loaded = row->type->natts;
		return;
	}

	has_nulls = HeapTupleHasNulls(&row->tuple);
	data = (char *) header + header->t_hoff;
	for (int i = row->loaded; i < count; i++)
	{
		AttributeLayout attribute = row->layout[i];

		row->nulls[i] = has_nulls && att_isnull(i, header->t_bits);
		if (row->nulls[i])
			continue;

		/* A short varlena is not aligned, and padding is zero. */
		if (attribute.length != -1 || !VARATT_NOT_PAD_BYTE(data + next))
			next = TYPEALIGN(attribute.alignment, next);
		row->values[i] = fetch_att(data + next, attribute.is_by_value, attribute.length);
		next = att_addlength_pointer(next, attribute.length, data + next);
	}
	row->next_byte = next;
	row->loaded = count;
}

#endif
