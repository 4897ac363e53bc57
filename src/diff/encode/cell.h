/*
 * cell.h
 *		The canonical form of one value.
 *
 * Two values are equal exactly if their cells are.  A cell is one byte, with its
 * kind in the upper three bits and the length of its payload in the lower five,
 * and then that payload.  A digest stands in for a payload that is too long.  So
 * cells are small, and a row of them needs no separators.
 *
 * Users store hashes of cells: this format, which docs/hashes.md spells out, must
 * never change.
 */
#ifndef DBT_STATE_CELL_H
#define DBT_STATE_CELL_H

#include "port/pg_bswap.h"

#include "diff/encode/digest.h"
#include "util/str.h"

typedef enum CellKind
{
	CELL_NULL,
	CELL_NEGATIVE, /* a whole number below zero, of any type, whose magnitude fits 64 bits */
	CELL_NATURAL,  /* the same for zero and above */
	CELL_DECIMAL,  /* any other number */
	CELL_INSTANT,  /* a date or a timestamp */
	CELL_TEXT,
	CELL_BYTES,
	CELL_NESTED /* a value that holds others */
} CellKind;

#define CELL_LENGTH_BITS 5
#define CELL_LENGTH_MASK ((1 << CELL_LENGTH_BITS) - 1)
#define MAX_PAYLOAD 30

/* In place of a length: the payload was longer than MAX_PAYLOAD, and its digest follows. */
#define LENGTH_OF_DIGESTED 31

/*
 * Each function named put_... writes one cell at "out", and returns the end of that cell.  This
 * many bytes must be free there, and any of them may be overwritten.
 */
#define CELL_ROOM (1 + MAX_PAYLOAD)

StaticAssertDecl(CELL_NESTED < 1 << (BITS_PER_BYTE - CELL_LENGTH_BITS) &&
					 LENGTH_OF_DIGESTED <= CELL_LENGTH_MASK,
				 "a kind and a length fit in one byte");
StaticAssertDecl(DIGEST_SIZE <= MAX_PAYLOAD, "a digest fits in the room for a cell");

/* Writes only the first byte of a cell, and returns where its payload goes. */
static inline char *
put_header(char *out, CellKind kind, Size length)
{
	Assert(length <= LENGTH_OF_DIGESTED);
	*out = (char) ((Size) kind << CELL_LENGTH_BITS | length);
	return out + 1;
}

static inline char *
put_null(char *out)
{
	return put_header(out, CELL_NULL, 0);
}

/* Writes a cell that holds the digest of the payload.  The two may overlap. */
static inline char *
put_digested(char *out, CellKind kind, const void *payload, Size length)
{
	digest_store(out + 1, digest_of(payload, length));
	return put_header(out, kind, LENGTH_OF_DIGESTED) + DIGEST_SIZE;
}

/* Writes a cell with any payload, which is digested if it is too long. */
static inline char *
put_cell(char *out, CellKind kind, const void *payload, Size length)
{
	if (length > MAX_PAYLOAD)
		return put_digested(out, kind, payload, length);
	out = put_header(out, kind, length);
	memcpy(out, payload, length);
	return out + length;
}

/* Writes a cell whose payload is 64 bits, big-endian. */
static inline char *
put_word(char *out, CellKind kind, uint64 word)
{
	word = pg_hton64(word);
	return put_cell(out, kind, &word, sizeof(word));
}

static inline CellKind
cell_kind(const char *cell)
{
	return (CellKind) ((uint8) *cell >> CELL_LENGTH_BITS);
}

static inline bool
cell_is_digested(const char *cell)
{
	return (*cell & CELL_LENGTH_MASK) == LENGTH_OF_DIGESTED;
}

/* In bytes, with the header. */
static inline int
cell_size(const char *cell)
{
	int length = *cell & CELL_LENGTH_MASK;

	return 1 + (length == LENGTH_OF_DIGESTED ? DIGEST_SIZE : length);
}

/* Returns the start of the cell that comes "count" cells after this one. */
static inline const char *
skip_cells(const char *cell, int count)
{
	while (count-- > 0)
		cell += cell_size(cell);
	return cell;
}

#endif
