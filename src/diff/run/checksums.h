/*
 * checksums.h
 *		Settling most rows by sums that other servers compute.
 */
#ifndef DBT_STATE_DIFF_CHECKSUMS_H
#define DBT_STATE_DIFF_CHECKSUMS_H

#include "diff/run/pass.h"

/*
 * Compares a plan with a side that is read on sites, and fetches only the rows that may differ.
 * Returns false, and has given no samples, if that would save little or a side has changed
 * meanwhile.  All rows must then be fetched.
 */
extern bool compare_by_checksums(const DiffPlan *plan, DiffCounts *counts);

#endif
