/*
 * nodes.h
 *		The nodes that a pull request changes, and its edits to each.
 */
#ifndef DBT_STATE_REVIEW_NODES_H
#define DBT_STATE_REVIEW_NODES_H

#include "review/names.h"
#include "review/review.h"

/* The "nodes" of a review's document, in the order of their ids. */
extern Json changed_nodes_to_json(const Review *review, const NodeNames *names);

#endif
