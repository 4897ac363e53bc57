/*
 * settings.h
 *		The extension's own settings, and those of the session that must not matter.
 */
#ifndef DBT_STATE_SETTINGS_H
#define DBT_STATE_SETTINGS_H

#define MIN_DIFF_MEMORY_KB 64

extern int diff_memory_kb;
extern int progress_interval_ms;

extern void define_settings(void);

/* Lasts until restore_settings for the enclosing level, from NewGUCNestLevel. */
extern void pin_setting(const char *name, const char *value);

/* Makes every type print one way.  Returns a level, which is 0 if that changed nothing. */
extern int pin_output_settings(void);

extern void restore_settings(int level);

#endif
