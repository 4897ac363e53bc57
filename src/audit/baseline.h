/*
 * baseline.h
 *		Which findings are new.
 */
#ifndef DBT_STATE_BASELINE_H
#define DBT_STATE_BASELINE_H

#include "audit/check.h"

/*
 * Takes one rule's checks of a project and of its baseline, and drops from the first what is
 * not new.  A finding is new if the baseline has none with its key.  Otherwise, one with a
 * size is new if it has grown, and any other keeps only the related items that are new.
 *
 * A node that the baseline could not examine counts only if the node has changed.
 */
extern void keep_only_new(Check *check, const Check *baseline);

#endif
