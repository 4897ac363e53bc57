/*
 * result_rows.h
 *		run_results.json and sources.json as tables.
 */
#ifndef DBT_STATE_ARTIFACT_ROWS_RESULT_ROWS_H
#define DBT_STATE_ARTIFACT_ROWS_RESULT_ROWS_H

#include "artifact/results.h"

/* Raises for whatever would keep one of them from becoming a row. */
extern void validate_outcomes(const Outcomes *outcomes);

#endif
