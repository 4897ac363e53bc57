/*
 * sift.h
 *		Settling the rows that are equal by their fingerprints alone.
 */
#ifndef DBT_STATE_DIFF_SIFT_H
#define DBT_STATE_DIFF_SIFT_H

#include "diff/pair/side.h"
#include "diff/pair/spill.h"

/* A row's position takes this many bits at most, and means nothing here. */
#define POSITION_BITS 47

/* Equal rows need not have equal fingerprints, but equal keys must have equal hashes. */
typedef struct pg_attribute_packed() Fingerprint
{
	uint64 row;
	uint32 key;
	uint32 origin_low; /* the position, and then a bit for the side */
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

/* Gets each row that has to be compared cell by cell.  With one, it gets all of that key. */
typedef void (*UnsettledReader)(uint64 position, void *argument);

typedef struct Sifter Sifter;

/* Lives in the current memory context. */
extern Sifter *sifter_begin(Size memory, UnsettledReader reader, void *argument);

/* Returns the number of keys that each side has once, in equal rows. */
extern int64 sift_partition(Sifter *sifter, Spill *fingerprints, int partition);

#endif
