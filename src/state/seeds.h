/*
 * seeds.h
 *		The seeds that are too large for dbt to checksum.
 */
#ifndef DBT_STATE_SEEDS_H
#define DBT_STATE_SEEDS_H

#include "state/pair.h"

typedef enum SeedFileState
{
	SEED_CHECKSUMMED, /* dbt's own comparison is enough */
	SEED_SAME_DIGEST, /* by the digests that pg_dbt_state recorded */
	SEED_OTHER_DIGEST,
	SEED_WITHOUT_DIGEST /* in one manifest or both */
} SeedFileState;

/* Takes a seed of pr.  A new seed is SEED_CHECKSUMMED, since dbt selects it anyway. */
extern SeedFileState seed_file_state(const ManifestPair *manifests, const DbtNode *seed);

/* Rules' functions. */
extern void compare_seed_digests(NodePair *pair);
extern void doubt_seed_without_digest(NodePair *pair);

#endif
