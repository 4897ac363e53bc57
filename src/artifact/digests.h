/*
 * digests.h
 *		What pg_dbt_state records in a manifest's metadata.env, since dbt does not.
 */
#ifndef DBT_STATE_DIGESTS_H
#define DBT_STATE_DIGESTS_H

#include "artifact/manifest.h"

/* It may be missing, and raises if it is no object. */
extern Json metadata_env(const Manifest *manifest);

/* The string under that prefix and the node's id.  It is empty if there is none. */
extern Str recorded_for_node(const Manifest *manifest, const char *prefix, const DbtNode *node);

/* The same under a whole key. */
extern Str recorded_text(const Manifest *manifest, const char *key);

/*
 * The digest of a seed's file, which stands in for the checksum that dbt does not take of a
 * large one.  It is empty if none was recorded.
 */
extern Str seed_digest(const Manifest *manifest, const DbtNode *seed);

/*
 * The keys of a model's "columns" in the order of its YAML, one on each line.  It is empty if
 * none was recorded, as for any model whose table is not made from its contract.
 */
extern Str recorded_column_order(const Manifest *manifest, const DbtNode *model);

/*
 * May a deploy that did not finish have left the node's relation unlike what this baseline
 * says?  dbt_state_artifact marks those.  The node may be of either manifest.
 */
extern bool is_unsettled(const Manifest *prod, const DbtNode *node);

/* Will the next deploy build the node from nothing, because its meta declares a refresh? */
extern bool is_refresh_owed(const Manifest *pr, const DbtNode *node);

/* Were the project's vars recorded?  If so, a var that has no digest is not set. */
extern bool has_var_digests(const Manifest *manifest);

/*
 * Lists the names of the vars that only one side sets, or that differ, as C strings.  Both
 * manifests must pass has_var_digests.
 */
extern List *vars_with_other_digests(const Manifest *prod, const Manifest *pr);

/* A var whose value holds Jinja. */
typedef struct JinjaVar
{
	Str name;
	Str code;
} JinjaVar;

extern List *jinja_vars(const Manifest *manifest);

/* The Jinja in a source's database, schema and identifier, of which dbt records only a part. */
extern Str jinja_of_source(const Manifest *manifest, const DbtNode *source);

/* Was that recorded?  If so, a source that has none is named without Jinja. */
extern bool has_jinja_of_sources(const Manifest *manifest);

/*
 * The set of the environment variables that had the same value for both manifests.  It may also
 * hold members of the target, such as "target.database".
 */
extern StrMap *shared_variables(const Manifest *prod, const Manifest *pr);

/*
 * Did the project's flags or dispatch order change?  No manifest shows those, so this is false
 * unless both sides have the digest.
 */
extern bool have_other_flags(const Manifest *prod, const Manifest *pr);

#endif
