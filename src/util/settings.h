/*
 * settings.h
 *		Keeping the session's settings from mattering.
 */
#ifndef DBT_STATE_UTIL_SETTINGS_H
#define DBT_STATE_UTIL_SETTINGS_H

#include "fmgr.h"

/* Lasts until restore_settings for the enclosing level, from NewGUCNestLevel. */
extern void pin_setting(const char *name, const char *value);

/* Makes every type print one way.  Returns a level, which is 0 if that changed nothing. */
extern int pin_output_settings(void);

/* Prints one value in that way, and is cheap enough to call for each of a query's values. */
extern char *output_with_fixed_settings(FmgrInfo *output, Datum value);

extern void restore_settings(int level);

#endif
