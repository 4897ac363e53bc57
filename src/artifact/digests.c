/*
 * digests.c
 *		What pg_dbt_state records in a manifest's metadata.env, since dbt does not.
 */
#include "postgres.h"

#include "artifact/digests.h"

#define COLUMNS_PREFIX "dbt_state.columns."
#define ENVIRONMENT_PREFIX "dbt_state.env."
#define FLAGS_KEY "dbt_state.flags"
#define REFRESH_PREFIX "dbt_state.refresh."
#define SEED_PREFIX "dbt_state.seed."
#define SOURCE_JINJA_PREFIX "dbt_state.source_jinja."
#define SOURCES_KEY "dbt_state.sources"
#define UNSETTLED_PREFIX "dbt_state.unsettled."
#define VAR_JINJA_PREFIX "dbt_state.var_jinja."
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
recorded_text(const Manifest *manifest, const char *key)
{
	return checked_digest(manifest, str_from(key), json_get(metadata_env(manifest), key));
}

Str
recorded_for_node(const Manifest *manifest, const char *prefix, const DbtNode *node)
{
	const DbtNode *own = same_node_in(manifest, node);
	Str id = own && own->written_id.data ? own->written_id : node->identity.unique_id;

	if (json_size(metadata_env(manifest)) == 0)
		return (Str){"", 0};
	return recorded_text(manifest, psprintf("%s%.*s", prefix, STR_ARGS(id)));
}

Str
seed_digest(const Manifest *manifest, const DbtNode *seed)
{
	return recorded_for_node(manifest, SEED_PREFIX, seed);
}

Str
recorded_column_order(const Manifest *manifest, const DbtNode *model)
{
	return recorded_for_node(manifest, COLUMNS_PREFIX, model);
}

Str
jinja_of_source(const Manifest *manifest, const DbtNode *source)
{
	return recorded_for_node(manifest, SOURCE_JINJA_PREFIX, source);
}

bool
has_jinja_of_sources(const Manifest *manifest)
{
	return str_is(recorded_text(manifest, SOURCES_KEY), "recorded");
}

bool
is_unsettled(const Manifest *prod, const DbtNode *node)
{
	return recorded_for_node(prod, UNSETTLED_PREFIX, node).len > 0;
}

bool
is_refresh_owed(const Manifest *pr, const DbtNode *node)
{
	return recorded_for_node(pr, REFRESH_PREFIX, node).len > 0;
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

List *
jinja_vars(const Manifest *manifest)
{
	Str prefix = str_from(VAR_JINJA_PREFIX);
	List *vars = NIL;

	foreach_json(entry, metadata_env(manifest))
	{
		JinjaVar *var;

		if (!str_starts_with(entry.key, prefix))
			continue;
		var = palloc(sizeof(JinjaVar));
		*var = (JinjaVar){str_rest(entry.key, prefix.len),
						  checked_digest(manifest, entry.key, entry.value)};
		vars = lappend(vars, var);
	}
	return vars;
}

StrMap *
shared_variables(const Manifest *prod, const Manifest *pr)
{
	/* Packages ask for these on other warehouses.  No Postgres target has them. */
	static const char *const undefined[] = {
		"target.account",  "target.catalog", "target.dataset",	"target.http_path",
		"target.location", "target.project", "target.warehouse"};
	Str prefix = str_from(ENVIRONMENT_PREFIX);
	StrMap *names = strmap_create(16);

	if (str_is(prod->adapter_type, "postgres") && str_is(pr->adapter_type, "postgres"))
		for (size_t i = 0; i < lengthof(undefined); i++)
			strmap_add(names, str_from(undefined[i]), 0);
	foreach_json_pair(entry, metadata_env(prod), metadata_env(pr))
		if (str_starts_with(entry.key, prefix) &&
			checked_digest(prod, entry.key, entry.left).len > 0 &&
			str_equal(json_str(entry.left), checked_digest(pr, entry.key, entry.right)))
			strmap_add(names, str_rest(entry.key, prefix.len), 0);
	return names;
}

bool
have_other_flags(const Manifest *prod, const Manifest *pr)
{
	Str before = recorded_text(prod, FLAGS_KEY);
	Str after = recorded_text(pr, FLAGS_KEY);

	return before.len > 0 && after.len > 0 && !str_equal(before, after);
}
