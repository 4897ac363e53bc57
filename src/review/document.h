/*
 * document.h
 *		A whole review as one JSON document, with its verdict.
 */
#ifndef DBT_STATE_DOCUMENT_H
#define DBT_STATE_DOCUMENT_H

#include "review/review.h"

/* Compares the models, and judges them and the rest.  "accept" may be NULL. */
extern Json review_document(const Review *review, const char *accept);

/* The document with further Findings, and the verdict that follows.  It may be {}. */
extern Json amend_document(Json document, List *findings);

#endif
