/*
 * origins.h
 *		Which edit each difference goes back to.
 */
#ifndef DBT_STATE_ORIGINS_H
#define DBT_STATE_ORIGINS_H

#include "review/judge.h"

/* The size of a difference in columns alone: above 0, and less than one row of any table. */
#define SIZE_OF_COLUMN_CHANGE 1e-30

/*
 * The "origins" of a review's document: each edited model, seed, snapshot, source and function,
 * with the models that only inherit its difference.  "sizes" has the size of each ModelEntry,
 * by node index.
 */
extern Json origins_to_json(const Judgement *judgement, const float8 *sizes);

#endif
