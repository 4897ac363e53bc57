/*
 * buckets.h
 *		Rows grouped by the last bits of the hash of their key.
 */
#ifndef DBT_STATE_DIFF_BUCKETS_H
#define DBT_STATE_DIFF_BUCKETS_H

#include "util/str.h"

#define MAX_BUCKET_BITS 30
#define MAX_BUCKETS (1 << 20)

/* Some of the 2^bits buckets. */
typedef struct BucketSet
{
	int bits;
	int count;
	const uint32 *numbers; /* of the buckets in the set */

	/* An open hash table.  Each place holds an index into "numbers" plus 1, or 0. */
	const uint32 *places;
	uint32 place_mask;
} BucketSet;

/* Makes the set of these buckets.  It keeps the array, whose numbers must all differ. */
extern const BucketSet *bucket_set(int bits, const uint32 *numbers, int count);

/* The one bucket that holds every row. */
extern const BucketSet *every_bucket(void);

#define NOT_IN_SET (-1)

/* Returns the index, among the set's numbers, of the bucket of this hash; or NOT_IN_SET. */
static inline int
bucket_index(const BucketSet *set, uint64 key_hash)
{
	uint32 number = key_hash & ((UINT64CONST(1) << set->bits) - 1);

	for (uint32 place = number & set->place_mask; set->places[place] != 0;
		 place = (place + 1) & set->place_mask)
		if (set->numbers[set->places[place] - 1] == number)
			return (int) set->places[place] - 1;
	return NOT_IN_SET;
}

/*
 * The number of rows in a bucket, and the sum of their hashes modulo 2^64.  The order of the
 * rows does not matter to it, and duplicates do.
 */
typedef struct BucketSum
{
	uint64 rows;
	uint64 hashes;
} BucketSum;

/* As text, for another server.  Reading raises unless the text has the right form. */
extern char *bucket_numbers_to_text(const BucketSet *set);
extern const BucketSet *bucket_set_from_text(int bits, Str text);
extern char *bucket_sums_to_text(const BucketSum *sums, int count);
extern void add_bucket_sums_from_text(BucketSum *sums, int count, Str text);

/* To and from base 64.  Reading raises for any other text. */
extern char *bytes_to_text(Str bytes);
extern Str bytes_from_text(Str text);

#endif
