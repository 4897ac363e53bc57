/*
 * settings.h
 *		Keeping the session's settings from mattering.
 */
#ifndef DBT_STATE_UTIL_SETTINGS_H
#define DBT_STATE_UTIL_SETTINGS_H

#include "fmgr.h"
#include "utils/guc.h"

/*
 * Overrides a setting for a while.  First open a level with NewGUCNestLevel.  The value lasts
 * until restore_settings closes that level, or the (sub)transaction aborts.
 */
extern void pin_setting(const char *name, const char *value);

/*
 * Makes dates, times, intervals, floats and bytea print one way, whatever the session has set.
 * Returns a level for restore_settings, which is 0 if nothing had to change.
 */
extern int pin_output_settings(void);

/* Prints one value in that same way.  It is cheap enough to call for each value of a query. */
extern char *output_with_fixed_settings(FmgrInfo *output, Datum value);

/* Undoes what was pinned since the level was opened.  Level 0 does nothing. */
extern void restore_settings(int level);

#endif
