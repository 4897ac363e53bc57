/*
 * build_settings.h
 *		The settings of the server under which a manifest was built, as pg_dbt_state records
 * them.
 */
#ifndef DBT_STATE_BUILD_SETTINGS_H
#define DBT_STATE_BUILD_SETTINGS_H

#include "artifact/manifest.h"

/*
 * Gives the session those settings, if any are recorded, and returns a level for
 * restore_settings.  Raises for one that does not decide a result, such as "role".
 */
extern int pin_build_settings(const Manifest *manifest);

/*
 * The names of prod's settings that pr was built with other values of, as C strings.  The
 * session's values stand in for any that pr does not record, so call it before pinning.
 */
extern List *settings_unlike_prods(const Manifest *prod, const Manifest *pr);

#endif
