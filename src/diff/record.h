/*
 * record.h
 *		What is kept of a row between the scan and the pairing.
 *
 *		key cells | other cells | side | locator | length of the locator
 *
 * Without a key, there is only one cell: the digest of the row's.  The last two parts are
 * there only if rows are wanted.  A locator is a RowAddress or else, where a second read
 * could give another answer, the tuple itself.
 *
 * Sorted as bytes, records come by key, then by their other cells, then by side.
 */
#ifndef DBT_STATE_RECORD_H
#define DBT_STATE_RECORD_H

#include "storage/itemptr.h"

#include "diff/cell.h"
#include "diff/job.h"

typedef struct RowAddress
{
	Oid table;
	ItemPointerData tid;
} RowAddress;

#define ROW_ADDRESS_SIZE (offsetof(RowAddress, tid) + sizeof(ItemPointerData))

static inline Str
record_key(const JobSpec *spec, Str record)
{
	return str_slice(record, 0,
					 (int) (skip_cells(record.data, Max(1, spec->key_count)) - record.data));
}

/* Splits off the end of a string that the length after it describes. */
static inline Str
take_suffix(Str *bytes)
{
	int end = bytes->len - (int) sizeof(int);
	int length;

	memcpy(&length, bytes->data + end, sizeof(int));
	bytes->len = end - length;
	return (Str) {bytes->data + bytes->len, length};
}

static inline void
append_suffix(StringInfo bytes, Str suffix)
{
	str_append(bytes, suffix);
	appendBinaryStringInfo(bytes, (const char *) &suffix.len, sizeof(int));
}

static inline Str
record_locator(Str record)
{
	return take_suffix(&record);
}

static inline Str
record_cells(const JobSpec *spec, Str record)
{
	if (spec->wants_rows)
		take_suffix(&record);
	return str_slice(record, 0, record.len - 1);
}

static inline Side
record_side(const JobSpec *spec, Str record)
{
	return (Side) record.data[record_cells(spec, record).len];
}

/* The upper half chooses the partition, and the lower half the place within it. */
static inline uint64
hash_of_key(Str key)
{
	return XXH3_64bits(key.data, key.len);
}

#endif
