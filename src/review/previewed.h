/*
 * previewed.h
 *		Comparing the models of a review by what their SQL gives now, with no build.
 */
#ifndef DBT_STATE_PREVIEWED_H
#define DBT_STATE_PREVIEWED_H

#include "review/model.h"

/* Takes DbtNodes of pr.  The reader gets each after those above it. */
extern void compare_previews(const Review *review, const List *nodes, ResultReader reader,
							 void *argument);

/* The selected models in that way, and then those that the pull request removes. */
extern void compare_previewed_models(const Review *review, ResultReader reader, void *argument);

#endif
