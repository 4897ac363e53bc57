/*
 * errors.h
 *		Telling the caller what is wrong with an argument.
 */
#ifndef DBT_STATE_ERRORS_H
#define DBT_STATE_ERRORS_H

#include "miscadmin.h"

#include "util/str.h"

/* Tells our own errors, which never quote a row, from those of the user's queries. */
#define OWN_ERROR_DOMAIN "dbt_state"

/* Raises SQLSTATE 22023.  It takes errmsg() and the like, as ereport does. */
#define bad_argument(...) \
	ereport_domain(ERROR, OWN_ERROR_DOMAIN, errcode(ERRCODE_INVALID_PARAMETER_VALUE), \
				   __VA_ARGS__)

#endif
