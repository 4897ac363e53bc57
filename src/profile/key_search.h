/*
 * key_search.h
 *		Finding, in the data, columns that tell the rows of both sides apart.
 */
#ifndef DBT_STATE_PROFILE_KEY_SEARCH_H
#define DBT_STATE_PROFILE_KEY_SEARCH_H

#include "diff/diff.h"

/*
 * Returns a few keys, the most promising first, each as a list of up to three column names.
 * Each is unique in a sample of both sides, which proves nothing of the other rows.  Takes a
 * plan that has no key and has not ended, and its summary.
 */
extern List *find_candidate_keys(const DiffPlan *plan, const DiffSummary *summary);

/* Do these Columns, together, tell most of the sampled rows of prod apart? */
extern bool identify_most_rows(const DiffPlan *plan, const DiffSummary *summary,
							   const List *columns);

/* The best such key before any comparison, or NIL.  Small tables are not searched. */
extern List *find_key_of_large_tables(const DiffPlan *plan);

#endif
