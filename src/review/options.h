/*
 * options.h
 *		How a model is to be compared, according to its manifest.
 */
#ifndef DBT_STATE_OPTIONS_H
#define DBT_STATE_OPTIONS_H

#include "review/review.h"

/* Completes a request that names the relations, and notes the choices in the result. */
extern void choose_options(const Review *review, ModelResult *result, DiffRequest *request);

#endif
