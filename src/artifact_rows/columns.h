/*
 * columns.h
 *		From the values of an artifact to the columns of a row.
 *
 * Each takes a value whose kind has been checked, and adds NULL if it is not set.
 */
#ifndef DBT_STATE_ARTIFACT_ROWS_COLUMNS_H
#define DBT_STATE_ARTIFACT_ROWS_COLUMNS_H

#include "artifact/artifact.h"
#include "util/call.h"

/* A scalar as text. */
extern void row_add_text(ResultRow *row, Json value);

/* An array of scalars, or one, as text[].  It is empty if the value is not set. */
extern void row_add_words(ResultRow *row, Json value);

extern void row_add_bigint(ResultRow *row, const Identity *identity, const char *field,
						   Json value);
extern void row_add_timestamp(ResultRow *row, const Identity *identity, const char *field,
							  Json value);

#endif
