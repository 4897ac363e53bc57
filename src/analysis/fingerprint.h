/*
 * fingerprint.h
 *		128 bits that stand for a term.  They last for one call, and are never stored.
 */
#ifndef DBT_STATE_FINGERPRINT_H
#define DBT_STATE_FINGERPRINT_H

typedef struct Fingerprint
{
	uint64 low;
	uint64 high;
} Fingerprint;

#define NO_FINGERPRINT ((Fingerprint) {0, 0})

/* Begins a term.  Terms that begin with different words never agree. */
extern Fingerprint fingerprint_of(const char *word);

/* Each returns the term with one more part.  The order of the parts matters. */
extern Fingerprint mix(Fingerprint term, Fingerprint part);
extern Fingerprint mix_int(Fingerprint term, int64 part);
extern Fingerprint mix_bytes(Fingerprint term, const void *part, Size size);
extern Fingerprint mix_text(Fingerprint term, const char *part);

/* For parts whose order does not matter.  Unlike XOR, a sum lets no two of them cancel. */
static inline Fingerprint
fingerprint_sum(Fingerprint a, Fingerprint b)
{
	return (Fingerprint) {a.low + b.low, a.high + b.high};
}

static inline bool
fingerprint_equal(Fingerprint a, Fingerprint b)
{
	return a.low == b.low && a.high == b.high;
}

#endif
