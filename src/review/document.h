/*
 * document.h
 *		A whole review as one JSON document, with its verdict.
 */
#ifndef DBT_STATE_DOCUMENT_H
#define DBT_STATE_DOCUMENT_H

#include "review/review.h"

typedef enum ReviewMethod
{
	REVIEW_BUILD,			/* compare the tables that dbt built */
	REVIEW_BUILD_AND_RERUN, /* and preview those that differ */
	REVIEW_PREVIEW			/* run the SQL, and read no table of CI */
} ReviewMethod;

/*
 * Compares and judges the models, judges the rest of the project, and returns the result of
 * dbt_state_review.  "accept" may be NULL.
 */
extern Json review_document(const Review *review, ReviewMethod method);

/*
 * The document with further Findings, and the verdict that follows, which is never a better
 * one.  The document may be {} if one of the findings blocks.
 */
extern Json amend_document(Json document, List *findings);

#endif
