/*
 * compare.h
 *		Comparing the two sides of one model, as its manifest and its build ask.
 */
#ifndef DBT_STATE_COMPARE_H
#define DBT_STATE_COMPARE_H

#include "review/result.h"
#include "review/review.h"
#include "review/sides.h"

/*
 * Fills in the result, whose node both manifests must have, and sets its status to
 * MODEL_COMPARED.  Raises if the sides cannot be compared, or if the model's options are wrong.
 */
extern void compare_sides(const Review *review, const ModelSides *sides, ModelResult *result);

#endif
