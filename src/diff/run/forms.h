/*
 * forms.h
 *		Plain SQL that tells equal values of a column apart as their cells do, or nearly.
 */
#ifndef DBT_STATE_DIFF_FORMS_H
#define DBT_STATE_DIFF_FORMS_H

#include "diff/plan/plan.h"

/* Values with equal forms have equal cells.  Forms can be hashed and sorted. */
typedef struct ColumnForm
{
	const char *sql[2]; /* by Side; both have one type */
	bool is_exact;		/* values with unequal forms have unequal cells */

	Tolerance tolerance;
	const char *number_type; /* in which to apply that, if the form is an exact number */
} ColumnForm;

/* What SQL makes of two values. */
#define VALUES_EQUAL "="
#define VALUES_DIFFER "x"
#define VALUES_IN_DOUBT "?"

/* The form of the compared column with this index. */
extern ColumnForm form_of_column(const DiffPlan *plan, int index);

/* Takes SQL for the two forms, and returns SQL that gives one of the three marks. */
extern char *verdict_on_forms(const ColumnForm *form, const char *prod, const char *ci);

#endif
