/*
 * model.h
 *		Finding and comparing the built relations of the models that a review selects.
 */
#ifndef DBT_STATE_MODEL_H
#define DBT_STATE_MODEL_H

#include "review/result.h"
#include "review/review.h"

/* Gets each result in memory that is reset after it. */
typedef void (*ResultReader)(const ModelResult *result, void *argument);

/* In the order of their ids, with those that the pull request removes. */
extern void compare_built_models(const Review *review, ResultReader reader, void *argument);

#endif
