/*
 * plan.h
 *		Choosing how each side is read, and whether workers take part.
 */
#ifndef DBT_STATE_PLAN_H
#define DBT_STATE_PLAN_H

#include "diff/diff.h"

/* Starts a job, and reads the rows in the summary's window that pass each side's SQL filter. */
extern Job *scan_sides(const DiffRequest *request, const DiffSummary *summary,
					   const char *const filters[2]);

extern void pair_sides(Job *job);

#endif
