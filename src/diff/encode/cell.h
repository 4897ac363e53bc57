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
	CELL_NEGATIVE,
	CELL_NATURAL,
	CELL_DECIMAL,
	CELL_INSTANT,
	CELL_TEXT,
	CELL_BYTES,
	CELL_NESTED
} CellKind;

#define CELL_LENGTH_BITS 5
#define MAX_PAYLOAD 30
#define LENGTH_OF_DIGESTED 31

/* What must be free where a cell is put.  Each put function returns the end of its cell. */
#define CELL_ROOM (1 + MAX_PAYLOAD)

static inline char *
put_header(char *out, CellKind kind, Size length)
{
	*out = (char) ((Size) kind << CELL_LENGTH_BITS | length);
	return out + 1;
}

static inline char *
put_null(char *out)
{
	return put_header(out, CELL_NULL, 0);
}

/* The cell may overwrite its own payload. */
static inline char *
put_digested(char *out, CellKind kind, const void *payload, Size length)
{
	digest_store(out + 1, digest_of(payload, length));
	return put_header(out, kind, LENGTH_OF_DIGESTED) + DIGEST_SIZE;
}

static inline char *
put_cell(char *out, CellKind kind, const void *payload, Size length)
{
	if (length > MAX_PAYLOAD)
		return put_digested(out, kind, payload, length);
	out = put_header(out, kind, length);
	memcpy(out, payload, length);
	return out + length;
}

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
	return (*cell & LENGTH_OF_DIGESTED) == LENGTH_OF_DIGESTED;
}

static inline int
cell_size(const char *cell)
{
	int length = *cell & LENGTH_OF_DIGESTED;

	return 1 + (length == LENGTH_OF_DIGESTED ? DIGEST_SIZE : length);
}

static inline const char *
skip_cells(const char *cell, int count)
{
	while (count-- > 0)
		cell += cell_size(cell);
	return cell;
}

#endif
