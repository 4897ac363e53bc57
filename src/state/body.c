/*
 * body.c
 *		Comparing what a node is made of: its code, its file or its fixtures.
 */
#include "postgres.h"

#include "artifact/defaults.h"
#include "artifact/digests.h"
#include "state/rules.h"

/* Early builds of dbt 2 leave the code out. */
static bool
lacks_code(const Manifest *manifest, const DbtNode *node)
{
	Json code = node_field(node, FIELD_RAW_CODE);

	return is_from_dbt2(manifest) &&
		   (code.kind == JK_MISSING || str_is(json_str(code), "--placeholder--"));
}

/* Must the file's checksum stand in for the code? */
static bool
goes_by_checksum(const NodePair *pair)
{
	return lacks_code(pair->manifests->prod, pair->prod) ||
		   lacks_code(pair->manifests->pr, pair->pr);
}

/* A checksum that was never taken equals no other. */
static bool
checksum_differs(const NodePair *pair)
{
	Json prod = check_json(&pair->prod->identity, "checksum",
						   node_field(pair->prod, FIELD_CHECKSUM), JK_OBJECT);
	Json pr = check_json(&pair->pr->identity, "checksum", node_field(pair->pr, FIELD_CHECKSUM),
						 JK_OBJECT);
	Str algorithm = json_str(node_member(pair->pr, FIELD_CHECKSUM, "name", JK_STRING));

	return algorithm.len == 0 || str_is(algorithm, "none") || !json_equal(prod, pr);
}

bool
code_differs(const NodePair *pair)
{
	if (!(pair->pr->kind & NK_WITH_BODY))
		return false;

	/* Its code is only the call, to which dbt 1 adds the configs. */
	if (pair->pr->kind == NK_GENERIC_TEST && involves_dbt2(pair))
		return false;
	if (goes_by_checksum(pair))
		return checksum_differs(pair);
	return !str_equal(node_str(pair->prod, FIELD_RAW_CODE), node_str(pair->pr, FIELD_RAW_CODE));
}

static void
note_field(NodePair *pair, Field field)
{
	note_difference(pair, field_name(field), node_field(pair->prod, field),
					node_field(pair->pr, field));
}

void
compare_code(NodePair *pair)
{
	if (code_differs(pair))
		note_field(pair, goes_by_checksum(pair) ? FIELD_CHECKSUM : FIELD_RAW_CODE);
}

/* For a seed, which has no code. */
void
compare_file_checksum(NodePair *pair)
{
	if (checksum_differs(pair))
		note_field(pair, FIELD_CHECKSUM);
}

/* dbt 2 names a fixture file, but does not say what is in it. */
static bool
has_unread_fixture(const DbtNode *test)
{
	Json expect = json_get(test->json, "expect");
	bool found =
		json_is_set(json_get(expect, "fixture")) && !json_is_set(json_get(expect, "rows"));

	foreach_json(input, json_get(test->json, "given"))
		found |= json_is_set(json_get(input.value, "fixture")) &&
				 !json_is_set(json_get(input.value, "rows"));
	return found;
}

/* dbt 1 has a checksum of these fields, and dbt 2 has none. */
void
compare_unit_tests(NodePair *pair)
{
	static const char *const parts[] = {"model", "versions", "given", "expect", "overrides"};
	Json prod = node_field(pair->prod, FIELD_CHECKSUM);
	Json pr = node_field(pair->pr, FIELD_CHECKSUM);
	bool has_checksums = prod.kind == JK_STRING && pr.kind == JK_STRING;
	int count = list_length(pair->differences);

	if (has_checksums && json_same_bytes(prod, pr))
		return;
	for (Size i = 0; i < lengthof(parts); i++)
	{
		Json before = json_get(pair->prod->json, parts[i]);
		Json after = json_get(pair->pr->json, parts[i]);

		if (!records_equal(str_from(parts[i]), before, after))
			note_difference(pair, parts[i], before, after);
	}
	if (list_length(pair->differences) == count &&
		(has_checksums || has_unread_fixture(pair->pr)))
		note_field(pair, FIELD_CHECKSUM);
}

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
