/*
 * previewed.h
 *		Comparing the models of a review by what their SQL gives now, with no build.
 */
#ifndef DBT_STATE_PREVIEWED_H
#define DBT_STATE_PREVIEWED_H

#include "review/model.h"

/* Previews these DbtNodes of pr, and gives the reader each result after those above it. */
extern void compare_previews(const Review *review, const List *nodes, ResultReader reader,
							 void *argument);

/* Previews the selected models, and then gives the reader those that are removed. */
extern void compare_previewed_models(const Review *review, ResultReader reader, void *argument);

#endif
