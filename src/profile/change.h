/*
 * change.h
 *		By how much a column has changed, quickly and without giving its values away.
 */
#ifndef DBT_STATE_PROFILE_CHANGE_H
#define DBT_STATE_PROFILE_CHANGE_H

#include "diff/diff.h"

/* More would take long, and hold much memory. */
#define MAX_PROFILED_COLUMNS 64

/* Each shows all that the one before it does. */
typedef enum Disclosure
{
	DISCLOSE_COUNTS,  /* of NULLs and of distinct values */
	DISCLOSE_CHANGES, /* relative ones, and histograms with no scale */
	DISCLOSE_VALUES	  /* totals, extremes, medians and top values */
} Disclosure;

/*
 * An object with a member for each of these Columns, which both sides must have.  "disclosures"
 * goes by their position.  Totals, NULLs and ranges are exact; the rest may come from a sample.
 */
extern Json profile_changes(const DiffPlan *plan, const DiffSummary *summary,
							const List *columns, const Disclosure *disclosures);

#endif
