/*
 * digests.c
 *		What pg_dbt_state records in a manifest's metadata.env, since dbt does not.
 */
#include "postgres.h"

#include "artifact/digests.h"

#define COLUMNS_PREFIX "dbt_state.columns."
#define FLAGS_KEY "dbt_state.flags"
#define SEED_PREFIX "dbt_state.seed."
#define UNSETTLED_PREFIX "dbt_state.unsettled."
#define VAR_PREFIX "dbt_state.var."
#define VARS_KEY "dbt_state.vars"

Json
metadata_env(const Manifest *manifest)
{
	return checked_member(&manifest->artifact.identity, manifest->artifact.metadata,
						  "metadata.env", JK_OBJECT);
}

/* Returns an empty string for a missing digest, and raises for one that is no string. */
static Str
checked_digest(const Manifest *manifest, Str key, Json digest)
{
	if (digest.kind != JK_MISSING && digest.kind != JK_STRING)
		wrong_json_kind(&manifest->artifact.identity,
						str_from(psprintf("metadata.env.%.*s", STR_ARGS(key))), digest,
						JK_STRING);
	return json_str(digest);
}

Str
seed_digest(const Manifest *manifest, const DbtNode *seed)
{
	Str key = str_from(psprintf(SEED_PREFIX "%.*s", STR_ARGS(seed->identity.unique_id)));

	return checked_digest(manifest, key, json_member(metadata_env(manifest), key));
}

Str
recorded_column_order(const Manifest *manifest, const DbtNode *model)
{
	Str key = str_from(psprintf(COLUMNS_PREFIX "%.*s", STR_ARGS(model->identity.unique_id)));

	return checked_digest(manifest, key, json_member(metadata_env(manifest), key));
}

bool
is_unsettled(const Manifest *prod, const DbtNode *node)
{
	Str key = str_from(psprintf(UNSETTLED_PREFIX "%.*s", STR_ARGS(node->identity.unique_id)));

	return checked_digest(prod, key, json_member(metadata_env(prod), key)).len > 0;
}

bool
has_var_digests(const Manifest *manifest)
{
	return str_is(json_str(json_get(metadata_env(manifest), VARS_KEY)), "recorded");
}

List *
vars_with_other_digests(const Manifest *prod, const Manifest *pr)
{
	Str prefix = str_from(VAR_PREFIX);
	List *names = NIL;

	Assert(has_var_digests(prod) && has_var_digests(pr));
	foreach_json_pair(entry, metadata_env(prod), metadata_env(pr))
		if (str_starts_with(entry.key, prefix) &&
			!str_equal(checked_digest(prod, entry.key, entry.left),
					   checked_digest(pr, entry.key, entry.right)))
			names = lappend(names, str_to_cstring(str_rest(entry.key, prefix.len)));
	return names;
}

static Str
flags_digest(const Manifest *manifest)
{
	return checked_digest(manifest, str_from(FLAGS_KEY),
						  json_get(metadata_env(manifest), FLAGS_KEY));
}

bool
have_other_flags(const Manifest *prod, const Manifest *pr)
{
	Str before = flags_digest(prod);
	Str after = flags_digest(pr);

	return before.len > 0 && after.len > 0 && !str_equal(before, after);
}
