/*
 * compare.h
 *		Comparing the two sides of one model, as its manifest and its build ask.
 */
#ifndef DBT_STATE_COMPARE_H
#define DBT_STATE_COMPARE_H

#include "review/result.h"
#include "review/review.h"
#include "review/sides.h"

/* Fills in a result that has only its node.  Raises if the sides cannot be compared. */
extern void compare_sides(const Review *review, const ModelSides *sides, ModelResult *result);

#endif
