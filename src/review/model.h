/*
 * model.h
 *		Finding and comparing the built relations of the models that a review selects.
 */
#ifndef DBT_STATE_MODEL_H
#define DBT_STATE_MODEL_H

#include "review/result.h"
#include "review/review.h"

/* Gets one model's result.  Both that and the current memory context are reset afterwards. */
typedef void (*ResultReader)(const ModelResult *result, void *argument);

/*
 * Gives the reader a result for each model that is selected or removed, in the order of their
 * ids.  An error in one model becomes its result, unless it is a cancel or a lack of resources.
 */
extern void compare_built_models(const Review *review, ResultReader reader, void *argument);

#endif
