/*
 * gucs.h
 *		The extension's own settings.
 */
#ifndef DBT_STATE_DIFF_RUN_GUCS_H
#define DBT_STATE_DIFF_RUN_GUCS_H

#define MIN_DIFF_MEMORY_KB 64

extern int diff_memory_kb;		 /* dbt_state.work_mem */
extern int progress_interval_ms; /* dbt_state.progress_interval */

/* Call it once, when the library is loaded. */
extern void define_settings(void);

#endif
