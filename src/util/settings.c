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

/* The variables behind the settings of pin_output_settings. */
typedef struct OutputSettings
{
	int date_style;
	int interval_style;
	int float_digits;
	int bytea_format;
	pg_tz *zone;
} OutputSettings;

/* Sets the variables behind the back of the GUC machinery, and returns their old values. */
static OutputSettings
exchange_output_settings(OutputSettings wanted)
{
	OutputSettings previous = {DateStyle, IntervalStyle, extra_float_digits, bytea_output,
							   session_timezone};

	DateStyle = wanted.date_style;
	IntervalStyle = wanted.interval_style;
	extra_float_digits = wanted.float_digits;
	bytea_output = wanted.bytea_format;
	session_timezone = wanted.zone;
	return previous;
}

/* Going through the table of settings would cost many times as much as printing. */
char *
output_with_fixed_settings(FmgrInfo *output, Datum value)
{
	static pg_tz *utc = NULL;
	OutputSettings callers;
	char *volatile text = NULL;

	if (utc == NULL)
		utc = pg_tzset("UTC");
	callers = exchange_output_settings(
		(OutputSettings){USE_ISO_DATES, INTSTYLE_POSTGRES, 1, BYTEA_OUTPUT_HEX, utc});
	PG_TRY();
	{
		text = OutputFunctionCall(output, value);
	}
	PG_FINALLY();
	{
		exchange_output_settings(callers);
	}
	PG_END_TRY();
	return text;
}

void
restore_settings(int level)
{
	if (level > 0)
		AtEOXact_GUC(true, level);
}
