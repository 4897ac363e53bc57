/*
 * accept.h
 *		The changes that a person has approved.
 */
#ifndef DBT_STATE_ACCEPT_H
#define DBT_STATE_ACCEPT_H

#include "review/review.h"

typedef struct Acceptance Acceptance;

/*
 * Reads the argument "accept", which is NULL if nothing is accepted.  Raises if it is empty or
 * is no valid selector, and warns if its selector matches nothing.
 */
extern Acceptance *read_acceptance(const Review *review, const char *accept);

/* Is the node approved as a whole? */
extern bool is_accepted_node(const Acceptance *acceptance, const DbtNode *node);

/* The columns of a node of pr that "column:" approves, as C strings. */
extern const List *accepted_columns(const Acceptance *acceptance, const DbtNode *node);

/* Takes a name as the catalog or a contract has it. */
extern bool is_accepted_column(const Acceptance *acceptance, const DbtNode *node,
							   const char *column);

/* Sets is_accepted in each Finding that the acceptance covers, if its kind allows that. */
extern void accept_findings(const Acceptance *acceptance, List *findings);

#endif
