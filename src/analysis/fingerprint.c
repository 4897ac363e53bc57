/*
 * fingerprint.c
 *		128 bits that stand for a term.
 */
#include "postgres.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "analysis/fingerprint.h"

static inline Fingerprint
hash_of(const void *bytes, Size size)
{
	XXH128_hash_t hash = XXH3_128bits(bytes, size);

	return (Fingerprint){hash.low64, hash.high64};
}

Fingerprint
fingerprint_of(const char *word)
{
	return hash_of(word, strlen(word));
}

Fingerprint
mix(Fingerprint term, Fingerprint part)
{
	uint64 words[] = {term.low, term.high, part.low, part.high};

	return hash_of(words, sizeof(words));
}

Fingerprint
mix_int(Fingerprint term, int64 part)
{
	uint64 words[] = {term.low, term.high, (uint64) part};

	return hash_of(words, sizeof(words));
}

Fingerprint
mix_bytes(Fingerprint term, const void *part, Size size)
{
	return mix(term, hash_of(part, size));
}

Fingerprint
mix_text(Fingerprint term, const char *part)
{
	return mix(term, fingerprint_of(part));
}
