/*
 * previewed.h
 *		Comparing the models of a review by what their SQL gives now, with no build.
 */
#ifndef DBT_STATE_PREVIEWED_H
#define DBT_STATE_PREVIEWED_H

#include "preview/preview.h"
#include "review/model.h"

/*
 * Runs the preview, and gives the reader each result after those above it.  The request's own
 * reader is not used, and its argument goes to this one too.
 */
extern void compare_previews(const Review *review, PreviewRequest request, ResultReader reader);

/* Previews the selected models, and then gives the reader those that are removed. */
extern void compare_previewed_models(const Review *review, ResultReader reader, void *argument);

#endif
