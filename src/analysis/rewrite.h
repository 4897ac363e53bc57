/*
 * rewrite.h
 *		The text of a statement, with other names for its relations and functions.
 */
#ifndef DBT_STATE_REWRITE_H
#define DBT_STATE_REWRITE_H

#include "analysis/statement.h"

/*
 * Puts in each SqlName's new_name, after its new_schema if it has one, empties each CTE that
 * was taken out, and drops a final semicolon.  The statement must have parsed, and not have
 * been analysed.
 */
extern char *rewrite_statement(const Statement *statement);

#endif
