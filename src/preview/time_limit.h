/*
 * time_limit.h
 *		Giving up on something that takes too long, without failing the statement.
 */
#ifndef DBT_STATE_PREVIEW_TIME_LIMIT_H
#define DBT_STATE_PREVIEW_TIME_LIMIT_H

/* dbt_state.rerun_timeout, in milliseconds.  0 is no limit. */
extern int rerun_timeout_ms;

/* Call it once, from _PG_init. */
extern void define_preview_settings(void);

/*
 * Runs the action in a subtransaction that is rolled back, and returns false if it ran out of
 * time.  0 is no limit.  Any other error is raised, also that of a cancel or of
 * statement_timeout.
 */
extern bool finishes_within(int milliseconds, void (*action)(void *argument), void *argument);

#endif
