/*
 * pairing.h
 *		Pairing the rows of a model that has no key, or whose key was renumbered.
 */
#ifndef DBT_STATE_PAIRING_H
#define DBT_STATE_PAIRING_H

#include "review/options.h"
#include "review/result.h"

/*
 * Compares the plan's sides, and fills in the result's summary and samples.  Where another key,
 * or none, explains the difference better, the result has that key.  The plan's request must
 * have keep_sample as its reader.
 */
extern void pair_rows(const DiffPlan *plan, const ModelOptions *options, ModelResult *result);

/*
 * For a result that differs: compares its sides once more, without the columns that a person
 * has approved, and sets differs_as_accepted or unaccepted_columns.
 */
extern void compare_unaccepted_columns(const DiffPlan *plan, const List *accepted,
									   ModelResult *result);

#endif
