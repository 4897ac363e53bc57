/*
 * accept_columns.h
 *		The terms of "accept" that approve one column: column:MODEL.COLUMN, with or without "+".
 */
#ifndef DBT_STATE_ACCEPT_COLUMNS_H
#define DBT_STATE_ACCEPT_COLUMNS_H

#include "review/review.h"

typedef struct AcceptedColumns
{
	const Review *review;
	List **by_node; /* by the index of a pr node: C strings, as the catalog spells them */
} AcceptedColumns;

extern AcceptedColumns *accepted_columns_begin(const Review *review);

extern bool is_column_term(Str word);

/* Raises if the term is malformed, and warns if it names nothing. */
extern void accept_column(AcceptedColumns *accepted, Str term);

#endif
