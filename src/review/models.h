/*
 * models.h
 *		Finding each model's two sides, as built or as previewed, and comparing them.
 */
#ifndef DBT_STATE_REVIEW_MODELS_H
#define DBT_STATE_REVIEW_MODELS_H

#include "preview/preview.h"
#include "review/result.h"
#include "review/review.h"

/* Gets one model's result.  Both that and the current memory context are reset afterwards. */
typedef void (*ResultReader)(const ModelResult *result, void *argument);

/*
 * Gives the reader a result for each model that is selected or removed, by the review's method.
 * An error in one model becomes its result, unless it is a cancel or a lack of resources.
 */
extern void compare_models(const Review *review, ResultReader reader, void *argument);

/*
 * Runs the preview, and gives the reader each result after those above it.  The request's own
 * reader is not used, and its argument goes to this one too.
 */
extern void compare_previews(const Review *review, PreviewRequest request, ResultReader reader);

#endif
