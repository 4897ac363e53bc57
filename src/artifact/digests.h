/*
 * digests.h
 *		What pg_dbt_state records in a manifest's metadata.env, since dbt does not.
 */
#ifndef DBT_STATE_DIGESTS_H
#define DBT_STATE_DIGESTS_H

#include "artifact/manifest.h"

/* Of the file of a seed that is too large for dbt's checksum.  Empty if none was recorded. */
extern Str seed_digest(const Manifest *manifest, const DbtNode *seed);

/* If so, a var that has no digest is not set. */
extern bool has_var_digests(const Manifest *manifest);

/* The vars that are set in only one, or to another value, as C strings.  Both have digests. */
extern List *vars_with_other_digests(const Manifest *prod, const Manifest *pr);

#endif
