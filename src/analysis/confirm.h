/*
 * confirm.h
 *		On the engine: holding an analysis of the mirror against the warehouse itself.
 *
 * Private to this folder.
 */
#ifndef DBT_STATE_ANALYSIS_CONFIRM_H
#define DBT_STATE_ANALYSIS_CONFIRM_H

#include "analysis/statement.h"

/* A failure if the SQL may use something that could not be mirrored, and otherwise NULL. */
extern Failure *use_of_unmirrored(const char *sql);

/*
 * The statement as the warehouse can analyse it, with a CTE for each stand-in.  It must not
 * have been analysed here yet.
 */
extern char *text_for_warehouse(const Statement *statement);

/*
 * Asks the warehouse whether it accepts that text, and returns the failure that counts, or
 * NULL.  "own" is the failure here, or NULL.
 */
extern const Failure *confirmed_failure(const char *text, const Failure *own);

#endif
