/*
 * settings.h
 *		Keeping the session's settings from mattering.
 */
#ifndef DBT_STATE_UTIL_SETTINGS_H
#define DBT_STATE_UTIL_SETTINGS_H

/* Lasts until restore_settings for the enclosing level, from NewGUCNestLevel. */
extern void pin_setting(const char *name, const char *value);

/* Makes every type print one way.  Returns a level, which is 0 if that changed nothing. */
extern int pin_output_settings(void);

extern void restore_settings(int level);

#endif
