/*
 * row_values.h
 *		From the values of an artifact to the columns of a row.
 */
#ifndef DBT_STATE_ARTIFACT_ROWS_ROW_VALUES_H
#define DBT_STATE_ARTIFACT_ROWS_ROW_VALUES_H

#include "artifact/artifact.h"
#include "util/call.h"

/* Adds a scalar as text, or NULL if it is not set.  The caller has checked its kind. */
extern void row_add_text(ResultRow *row, Json value);

/* Adds an array of scalars, or one, as text[].  That is empty if the value is not set. */
extern void row_add_words(ResultRow *row, Json value);

/* These add NULL if the value is not set, and raise if it does not fit the type. */
extern void row_add_bigint(ResultRow *row, const Identity *identity, const char *field,
						   Json value);
extern void row_add_timestamp(ResultRow *row, const Identity *identity, const char *field,
							  Json value);

#endif
