/*
 * blame.h
 *		Is the pull request the cause of a difference?  The analysis of its SQL decides.
 */
#ifndef DBT_STATE_BLAME_H
#define DBT_STATE_BLAME_H

#include "review/result.h"
#include "review/review.h"

/* Does the analysis prove that the pull request leaves the node's rows as they are? */
extern bool is_proven_unaffected(const Review *review, const DbtNode *node);

/* Could rows later than prod's latest be the pull request's, and not a fresher source's? */
extern bool can_add_later_rows(const Review *review, const DbtNode *node,
							   bool overlap_is_asked);

/*
 * The columns that depend on the clock or on chance on both sides, and on which the pull
 * request has no effect, as C strings.  NIL unless the analysis understands the node.
 */
extern List *columns_of_chance(const Review *review, const DbtNode *node);

/*
 * Takes a comparison that is not identical.  Is it proven that the pull request is not the
 * cause?  Values in rows that only one side has are not looked at; a rerun does that.
 */
extern bool is_data_that_moved(const Review *review, const ModelResult *result);

/*
 * The columns that differ in an affected model although the analysis finds no effect on them,
 * as C strings.
 */
extern List *unexpected_columns(const Review *review, const ModelResult *result);

/*
 * Takes a model that was compared.  Can the pull request have changed it in a way that the
 * comparison passes over, but a reader can see?  That is the order of its columns, a column
 * that was left out, or a value within the tolerance.
 */
extern bool has_overlooked_effect(const Review *review, const ModelResult *result);

#endif
