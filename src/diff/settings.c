/*
 * settings.c
 *		The extension's own settings, and those of the session that must not matter.
 */
#include "postgres.h"

#include "pgtime.h"
#include "utils/bytea.h"
#include "utils/float.h"
#include "utils/guc.h"

#include "diff/settings.h"
#include "compat.h"

int diff_memory_kb = 64 * 1024;
int progress_interval_ms = 10 * 1000;

void
define_settings(void)
{
	DefineCustomIntVariable(
		"dbt_state.work_mem", "Sets the memory that one table comparison may use.",
		"Its parallel workers share this much, and the rest goes to temporary files.",
		&diff_memory_kb, diff_memory_kb, MIN_DIFF_MEMORY_KB, MAX_KILOBYTES, PGC_USERSET,
		GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable("dbt_state.progress_interval",
							"Sets the time between progress notices of a table comparison.",
							"Zero turns them off.", &progress_interval_ms, progress_interval_ms,
							0, INT_MAX, PGC_USERSET, GUC_UNIT_MS, NULL, NULL, NULL);
	MarkGUCPrefixReserved("dbt_state");
}

void
pin_setting(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

int
pin_output_settings(void)
{
	long offset;
	int level;

	if (DateStyle == USE_ISO_DATES && IntervalStyle == INTSTYLE_POSTGRES &&
		extra_float_digits > 0 && bytea_output == BYTEA_OUTPUT_HEX &&
		pg_get_timezone_offset(session_timezone, &offset) && offset == 0)
		return 0;

	level = NewGUCNestLevel();
	pin_setting("DateStyle", "ISO");
	pin_setting("IntervalStyle", "postgres");
	pin_setting("extra_float_digits", "1");
	pin_setting("bytea_output", "hex");
	pin_setting("TimeZone", "UTC");
	return level;
}

void
restore_settings(int level)
{
	if (level > 0)
		AtEOXact_GUC(true, level);
}
