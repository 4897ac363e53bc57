/*
 * stamp.h
 *		A mark on a run_results.json that says which code the run built.
 */
#ifndef DBT_STATE_STAMP_H
#define DBT_STATE_STAMP_H

#include "artifact/manifest.h"

/* SHA-256, in hex, of the code, configs, macros and relation names in the manifest. */
extern char *digest_of_code(const Manifest *manifest);

/* The digest that dbt_state_stamp put on the run.  Empty if it has none. */
extern Str stamped_digest(const Artifact *run);

/* Does the stamp say that the node had no relation when the run began? */
extern bool is_stamped_as_dropped(const Artifact *run, Str unique_id);

#endif
