/*
 * digest.h
 *		128-bit hashes, and their sums.
 */
#ifndef DBT_STATE_DIGEST_H
#define DBT_STATE_DIGEST_H

/* Most inputs are a few bytes long, so a call would cost as much as the hash. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#define DIGEST_SIZE 16

typedef XXH128_hash_t Digest;

/* XXH3-128, with no seed. */
static inline Digest
digest_of(const void *bytes, Size size)
{
	return XXH3_128bits(bytes, size);
}

/* Modulo 2^128.  Unlike XOR, a sum does not let two equal terms cancel. */
static inline Digest
digest_add(Digest a, Digest b)
{
	uint64 low = a.low64 + b.low64;

	return (Digest) {.low64 = low, .high64 = a.high64 + b.high64 + (low < a.low64)};
}

/* Writes DIGEST_SIZE bytes, big-endian, as xxhsum prints them. */
static inline void
digest_store(void *bytes, Digest digest)
{
	XXH128_canonicalFromHash(bytes, digest);
}

/* Reads what digest_store wrote. */
static inline Digest
digest_load(const void *bytes)
{
	return XXH128_hashFromCanonical(bytes);
}

/*
 * The bucket of a stored digest, for dbt_state_hash_bucket.  It must be the same on every
 * server.
 */
static inline int
digest_bucket(const void *bytes, int bucket_count)
{
	return (int) (digest_load(bytes).low64 % bucket_count);
}

#endif
