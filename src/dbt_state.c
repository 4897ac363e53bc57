/*
 * dbt_state.c
 *		The loadable module.
 */
#include "postgres.h"

#include "diff/run/gucs.h"
#include "engine/relay.h"
#include "preview/lookup.h"
#include "preview/model_progress.h"
#include "preview/time_limit.h"
#include "compat.h"

PG_MODULE_MAGIC;

void
_PG_init(void)
{
	define_preview_settings();
	define_progress_setting();
	install_lookup_hook();
	define_relay_settings();
	define_settings();
}
