/*
 * settings.c
 *		Keeping the session's settings from mattering.
 */
#include "postgres.h"

#include "pgtime.h"
#include "utils/bytea.h"
#include "utils/float.h"
#include "utils/guc.h"

#include "util/settings.h"
#include "compat.h"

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
