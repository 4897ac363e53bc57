/*
 * origins.h
 *		Which edit each difference goes back to.
 */
#ifndef DBT_STATE_ORIGINS_H
#define DBT_STATE_ORIGINS_H

#include "review/judge.h"

/* Far less than one row in any table. */
#define SIZE_OF_COLUMN_CHANGE 1e-30

/*
 * The "origins" of a review's document: each edited model, seed, snapshot, source and function,
 * with the models that only inherit its difference.  "sizes" has, by node index, the share of a
 * model's rows that differ: 0 if nothing does, and a little more if only its columns do.
 */
extern Json origins_to_json(const Judgement *judgement, const float8 *sizes);

#endif
