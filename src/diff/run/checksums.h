/*
 * checksums.h
 *		Settling most rows by sums that other servers compute.
 */
#ifndef DBT_STATE_DIFF_CHECKSUMS_H
#define DBT_STATE_DIFF_CHECKSUMS_H

#include "diff/run/pass.h"

/*
 * For a plan with a side that is read on sites.  Returns false, and has given no samples, if
 * that would save little or a side has changed meanwhile: all rows must then be fetched.
 */
extern bool compare_by_checksums(const DiffPlan *plan, Counts *counts);

#endif
