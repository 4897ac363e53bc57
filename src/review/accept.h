/*
 * accept.h
 *		The changes that a person has approved.
 */
#ifndef DBT_STATE_ACCEPT_H
#define DBT_STATE_ACCEPT_H

#include "review/review.h"

typedef struct Acceptance Acceptance;

/* Takes NULL if nothing is accepted.  Raises for a text that is empty, or no selector. */
extern Acceptance *read_acceptance(const Review *review, const char *accept);

/* Marks those of the Findings that it covers, and whose kind allows that. */
extern void accept_findings(const Acceptance *acceptance, List *findings);

#endif
