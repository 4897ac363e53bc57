/*
 * error_text.h
 *		What a review may say of an error, whose message can quote the user's data.
 */
#ifndef DBT_STATE_ERROR_TEXT_H
#define DBT_STATE_ERROR_TEXT_H

#include "artifact/results.h"

/*
 * One line on a failure in run_results.  Without "may_show_data", a message that can quote data
 * gives way to the kind of error.
 */
extern char *describe_failed_outcome(const Outcome *outcome, bool may_show_data);

/* The same for an error that this backend raised, with its hint. */
extern char *describe_error(const ErrorData *error, bool may_show_data);

#endif
