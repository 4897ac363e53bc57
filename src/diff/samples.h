/*
 * samples.h
 *		From the records that differ back to rows.
 */
#ifndef DBT_STATE_SAMPLES_H
#define DBT_STATE_SAMPLES_H

#include "diff/diff.h"

/* Passes the first differences of each status to the request's reader. */
extern void emit_samples(Job *job, const Columns *columns, const DiffRequest *request);

#endif
