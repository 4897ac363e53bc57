/*
 * sift.h
 *		Settling the rows that are equal by their fingerprints alone.
 */
#ifndef DBT_STATE_DIFF_SIFT_H
#define DBT_STATE_DIFF_SIFT_H

#include "diff/pair/side.h"
#include "diff/pair/spill.h"

/* A position tells the caller where a row is.  It takes this many bits at most. */
#define POSITION_BITS 47

/* Equal rows need not have equal fingerprints, but equal keys must have equal hashes. */
typedef struct pg_attribute_packed() Fingerprint
{
	uint64 row; /* a hash of the whole row, with its key */
	uint32 key; /* the lower half of the hash of the key */

	/* The origin is the row's position, shifted left by one bit that holds its side. */
	uint32 origin_low;
	uint16 origin_high;
} Fingerprint;

static inline void
add_fingerprint(Spill *spill, int partition, uint32 key, uint64 row, Side side, uint64 position)
{
	uint64 origin = position << 1 | side;

	Assert(position >> POSITION_BITS == 0);
	*(Fingerprint *) spill_reserve(spill, partition, sizeof(Fingerprint)) =
		(Fingerprint) {row, key, (uint32) origin, (uint16) (origin >> 32)};
}

/*
 * Gets each row that has to be compared cell by cell, and so does every other row of its key.
 */
typedef void (*UnsettledReader)(uint64 position, void *argument);

typedef struct Sifter Sifter;

/* Returns a sifter whose hash table takes at most this much of the current memory context. */
extern Sifter *sifter_begin(Size memory, UnsettledReader reader, void *argument);

/*
 * Returns the number of keys that each side has once, with equal fingerprints.  Every other row
 * of the partition goes to the reader.
 */
extern int64 sift_partition(Sifter *sifter, Spill *fingerprints, int partition);

#endif
