/*
 * record.h
 *		What is kept of a row between the scan and the pairing.
 *
 *		key cells | other cells | side | locator | length of the locator
 *
 * Without a key, there is only one cell: the digest of the row's.  The last two parts are
 * there only if samples are wanted.  A locator leads back to the row; run/sink.c makes it, and
 * run/finder.c follows it.
 *
 * Sorted as bytes, records come by key, then by their other cells, then by side.
 */
#ifndef DBT_STATE_RECORD_H
#define DBT_STATE_RECORD_H

#include "diff/encode/cell.h"
#include "diff/pair/side.h"

typedef struct RecordLayout
{
	int column_count; /* of the compared columns, with the key's */
	int key_count;	  /* 0 if the whole row is the key */
	bool has_locators;
} RecordLayout;

/*
 * Takes the cells of the key, and returns the end of the key in a record.  If there is no key
 * it takes the cells of the whole row, and puts their digest in their place.
 */
static inline char *
finish_key(char *start, char *end, int key_count)
{
	return key_count > 0 ? end : put_digested(start, CELL_NESTED, start, end - start);
}

/* The cells of the key, or the one cell that stands for a row with no key. */
static inline Str
record_key(const RecordLayout *layout, Str record)
{
	return str_slice(record, 0,
					 (int) (skip_cells(record.data, Max(1, layout->key_count)) - record.data));
}

/*
 * Takes off the suffix that append_suffix added, and returns it.  "bytes" keeps what was
 * before.
 */
static inline Str
take_suffix(Str *bytes)
{
	int end = bytes->len - (int) sizeof(int);
	int length;

	Assert(end >= 0);
	memcpy(&length, bytes->data + end, sizeof(int));
	Assert(length >= 0 && length <= end);
	bytes->len = end - length;
	return (Str) {bytes->data + bytes->len, length};
}

/* Appends bytes and then their length, so that they can be taken off from the end. */
static inline void
append_suffix(StringInfo bytes, Str suffix)
{
	str_append(bytes, suffix);
	appendBinaryStringInfo(bytes, (const char *) &suffix.len, sizeof(int));
}

/* Takes a record whose layout has locators. */
static inline Str
record_locator(Str record)
{
	return take_suffix(&record);
}

/* All the cells, with the key's.  Two rows are exactly equal if these bytes are. */
static inline Str
record_cells(const RecordLayout *layout, Str record)
{
	if (layout->has_locators)
		take_suffix(&record);
	return str_slice(record, 0, record.len - 1);
}

static inline Side
record_side(const RecordLayout *layout, Str record)
{
	Side side = (Side) record.data[record_cells(layout, record).len];

	Assert(side == PROD || side == CI);
	return side;
}

/*
 * The hash of what record_key gives.  Its upper half chooses the partition, and its lower half
 * the slot and the bucket, so all servers must compute it alike.
 */
static inline uint64
hash_of_key(Str key)
{
	/* A digest is a hash already, and the half that fingerprints use is the other one. */
	if (key.len == 1 + DIGEST_SIZE && cell_is_digested(key.data))
		return digest_load(key.data + 1).high64;
	return XXH3_64bits(key.data, key.len);
}

#endif
