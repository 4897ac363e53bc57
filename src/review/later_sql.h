/*
 * later_sql.h
 *		What a pull request does to the SQL of later runs, for a person to read.
 */
#ifndef DBT_STATE_LATER_SQL_H
#define DBT_STATE_LATER_SQL_H

#include "review/names.h"
#include "review/review.h"

/* The "later_sql" of a review's document. */
extern Json later_sql_to_json(const Review *review, const NodeNames *names);

#endif
