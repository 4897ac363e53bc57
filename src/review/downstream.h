/*
 * downstream.h
 *		The part of the graph that a review draws: the changed nodes and what lies below.
 */
#ifndef DBT_STATE_DOWNSTREAM_H
#define DBT_STATE_DOWNSTREAM_H

#include "review/names.h"
#include "review/review.h"

/* The "graph" of a review's document. */
extern Json downstream_to_json(const Review *review, const NodeNames *names, NodeSet changed);

#endif
