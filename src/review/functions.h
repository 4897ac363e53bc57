/*
 * functions.h
 *		What dbt_state_report shares with the review's SQL functions.
 */
#ifndef DBT_STATE_REVIEW_FUNCTIONS_H
#define DBT_STATE_REVIEW_FUNCTIONS_H

#include "fmgr.h"

#include "util/json.h"

/* Takes the arguments of dbt_state_review, and gives its result. */
extern Json review_of_call(FunctionCallInfo fcinfo);

#endif
