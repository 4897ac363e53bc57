/*
 * subtransaction.h
 *		Running something that may fail, and going on.
 */
#ifndef DBT_STATE_SUBTRANSACTION_H
#define DBT_STATE_SUBTRANSACTION_H

/*
 * Returns the action's error, or NULL.  A cancel, or a lack of memory or disk, is raised
 * again.  Either way the subtransaction is rolled back, which releases its locks; memory
 * stays allocated.
 */
extern ErrorData *try_and_roll_back(void (*action)(void *argument), void *argument);

#endif
