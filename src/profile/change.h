/*
 * change.h
 *		By how much a column has changed, quickly and without giving its values away.
 */
#ifndef DBT_STATE_PROFILE_CHANGE_H
#define DBT_STATE_PROFILE_CHANGE_H

#include "diff/diff.h"

/* For one call.  More would take long, and hold much memory. */
#define MAX_PROFILED_COLUMNS 64

/*
 * How much of a column a profile may show.  Each level shows all that the one before it does.
 */
typedef enum Disclosure
{
	DISCLOSE_COUNTS,  /* of NULLs and of distinct values */
	DISCLOSE_CHANGES, /* relative ones, and histograms with no scale */
	DISCLOSE_VALUES	  /* totals, extremes, medians and top values */
} Disclosure;

/*
 * Returns an object with a profile for each of these Columns, which both sides must have.
 * There is a disclosure for each, in the same order.  Totals, NULLs and ranges are exact, and
 * the rest may come from a sample.  The plan must not have ended.  Raises if a number
 * overflows.
 */
extern Json profile_changes(const DiffPlan *plan, const DiffSummary *summary,
							const List *columns, const Disclosure *disclosures);

#endif
