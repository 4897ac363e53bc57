/*
 * stamp.c
 *		dbt_state_stamp: a mark on a run_results.json that says which code the run built.
 *
 * A node's own checksum would not do, because it covers neither macros nor configs nor vars.
 * The stamp goes in metadata.env, where dbt's schema allows any strings.
 */
#include "postgres.h"

#include "common/cryptohash.h"
#include "common/sha2.h"

#include "artifact/results.h"
#include "review/evidence.h"
#include "util/call.h"
#include "util/json_builder.h"

/* Keys in metadata.env.  The first and the last are prefixes. */
#define OWN_KEYS "dbt_state."
#define DIGEST_KEY "dbt_state.code"
#define DROPPED_KEY "dbt_state.dropped."

/* The artifact's metadata.env, which may be missing. */
static Json
environment_of(const Artifact *artifact)
{
	return checked_member(&artifact->identity, artifact->metadata, "metadata.env", JK_OBJECT);
}

static void
require_success(int status)
{
	if (status < 0)
		elog(ERROR, "could not compute SHA-256");
}

static void
digest_text(pg_cryptohash_ctx *digest, Str text)
{
	/* With its terminator, so that no two sequences of texts run together alike. */
	require_success(pg_cryptohash_update(digest, (const uint8 *) text.data, text.len));
	require_success(pg_cryptohash_update(digest, (const uint8 *) "", 1));
}

static void
digest_json(pg_cryptohash_ctx *digest, Json value)
{
	char *text = json_to_cstring(value);

	digest_text(digest, str_from(text));
	pfree(text);
}

char *
digest_of_code(const Manifest *manifest)
{
	static const Field fields[] = {FIELD_CHECKSUM, FIELD_RAW_CODE,	  FIELD_CONFIG,
								   FIELD_CONTRACT, FIELD_CONSTRAINTS, FIELD_TEST_METADATA};
	pg_cryptohash_ctx *digest = pg_cryptohash_create(PG_SHA256);
	uint8 bytes[PG_SHA256_DIGEST_LENGTH];
	char *hex = palloc0(2 * sizeof(bytes) + 1);

	require_success(pg_cryptohash_init(digest));
	foreach_dbt_node(node, manifest, NK_WITH_BODY | NK_UNIT_TEST | NK_SOURCE)
	{
		digest_text(digest, node->identity.unique_id);
		digest_json(digest, node_get(node, "relation_name", JK_STRING));
		for (Size i = 0; i < lengthof(fields); i++)
			digest_json(digest, node_field(node, fields[i]));
	}
	for (int i = 0; i < manifest->macro_count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		digest_text(digest, manifest->macros[i].identity.unique_id);
		digest_text(digest, manifest->macros[i].code);
	}

	/* The digests of the vars and of the large seeds. */
	foreach_json(entry, environment_of(&manifest->artifact))
	{
		if (!str_starts_with(entry.key, str_from(OWN_KEYS)))
			continue;
		digest_text(digest, entry.key);
		digest_json(digest, entry.value);
	}
	require_success(pg_cryptohash_final(digest, bytes, sizeof(bytes)));
	pg_cryptohash_free(digest);
	hex_encode((const char *) bytes, sizeof(bytes), hex);
	return hex;
}

Str
stamped_digest(const Artifact *run)
{
	return json_str(json_get(environment_of(run), DIGEST_KEY));
}

static char *
dropped_key(Str unique_id)
{
	return psprintf(DROPPED_KEY "%.*s", STR_ARGS(unique_id));
}

bool
is_stamped_as_dropped(const Artifact *run, Str unique_id)
{
	return str_is(json_str(json_get(environment_of(run), dropped_key(unique_id))), "true");
}

/* The run's metadata.env, with this stamp in place of any earlier one. */
static Json
stamped_environment(const Artifact *run, const Manifest *manifest, const StrArray *dropped)
{
	JsonBuilder environment = {0};

	json_begin_object(&environment);
	foreach_json(entry, environment_of(run))
		if (!str_starts_with(entry.key, str_from(DROPPED_KEY)))
			json_add_member(&environment, str_to_cstring(entry.key), entry.value);
	json_add_text(&environment, DIGEST_KEY, digest_of_code(manifest));

	for (int i = 0; dropped && i < dropped->count; i++)
	{
		if (manifest_node(manifest, dropped->items[i]) == NULL)
			bad_argument(errmsg("dropped names \"%.*s\", which is no unique_id of the manifest",
								STR_ARGS(dropped->items[i])));
		json_add_text(&environment, dropped_key(dropped->items[i]), "true");
	}
	return json_end(&environment);
}

SQL_FUNCTION(dbt_state_stamp);

Datum
dbt_state_stamp(PG_FUNCTION_ARGS)
{
	const Artifact *run =
		&outcomes_read("run_results", optional_jsonb(fcinfo, 0), ARTIFACT_RUN_RESULTS)
			 ->artifact;
	const Manifest *manifest = manifest_read("manifest", optional_jsonb(fcinfo, 1));
	Json environment = stamped_environment(run, manifest, optional_words(fcinfo, 2, "dropped"));

	return json_to_datum(json_with_member(run->root, "metadata",
										  json_with_member(run->metadata, "env", environment)));
}
