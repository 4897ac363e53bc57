/*
 * seeds.c
 *		The seeds that are too large for dbt to checksum.
 */
#include "postgres.h"

#include "artifact/digests.h"
#include "state/seeds.h"

SeedFileState
seed_file_state(const ManifestPair *manifests, const DbtNode *seed)
{
	const DbtNode *previous;
	Str before;
	Str after;

	/* Its checksum is then its path, so dbt still sees it move, or cross the limit. */
	if (!str_is(json_str(node_member(seed, FIELD_CHECKSUM, "name", JK_STRING)), "path"))
		return SEED_CHECKSUMMED;
	previous = manifest_node(manifests->prod, seed->identity.unique_id);
	if (previous == NULL ||
		!json_equal(node_field(previous, FIELD_CHECKSUM), node_field(seed, FIELD_CHECKSUM)))
		return SEED_CHECKSUMMED;

	before = seed_digest(manifests->prod, previous);
	after = seed_digest(manifests->pr, seed);
	if (before.len == 0 || after.len == 0)
		return SEED_WITHOUT_DIGEST;
	return str_equal(before, after) ? SEED_SAME_DIGEST : SEED_OTHER_DIGEST;
}

void
compare_seed_digests(NodePair *pair)
{
	if (seed_file_state(pair->manifests, pair->pr) == SEED_OTHER_DIGEST)
		note_difference(pair, "digest",
						json_of_str(seed_digest(pair->manifests->prod, pair->prod)),
						json_of_str(seed_digest(pair->manifests->pr, pair->pr)));
}

void
doubt_seed_without_digest(NodePair *pair)
{
	if (seed_file_state(pair->manifests, pair->pr) == SEED_WITHOUT_DIGEST)
		note_difference(pair, "checksum", MISSING_JSON, MISSING_JSON);
}
