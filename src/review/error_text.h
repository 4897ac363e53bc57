/*
 * error_text.h
 *		What a review may say of an error, whose message can quote the user's data.
 */
#ifndef DBT_STATE_ERROR_TEXT_H
#define DBT_STATE_ERROR_TEXT_H

#include "artifact/results.h"

/* Each gives one line.  Without "may_show_data" that is only the kind of such an error. */
extern char *describe_failed_outcome(const Outcome *outcome, bool may_show_data);
extern char *describe_error(const ErrorData *error, bool may_show_data);

#endif
