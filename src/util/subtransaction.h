/*
 * subtransaction.h
 *		Running something that may fail, and going on.
 */
#ifndef DBT_STATE_SUBTRANSACTION_H
#define DBT_STATE_SUBTRANSACTION_H

/*
 * Runs the action in a subtransaction, and returns its error, or NULL if it had none.  A
 * cancel, or a lack of memory or disk, is raised again instead, but not temp_file_limit.
 *
 * Even after a success the subtransaction is rolled back, which releases its locks and undoes
 * its settings.  What the action allocated in the caller's memory context stays.
 */
extern ErrorData *try_and_roll_back(void (*action)(void *argument), void *argument);

#endif
