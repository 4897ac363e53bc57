/*
 * document.h
 *		A whole review as one JSON document, with its verdict.
 */
#ifndef DBT_STATE_DOCUMENT_H
#define DBT_STATE_DOCUMENT_H

#include "fmgr.h"

#include "review/assessment.h"
#include "review/review.h"

/* Takes the arguments of dbt_state_review, and gives its result.  It is in functions.c. */
extern Json review_of_call(FunctionCallInfo fcinfo);

extern Json review_document(const Assessment *assessment);

/*
 * The document with further Findings, and the verdict that follows, which is never a better
 * one.  The document may be {} if one of the findings blocks.
 */
extern Json amend_document(Json document, List *findings);

/* ---- The parts of a document that have files of their own ---- */

/* "nodes" and "later_sql", in code_diffs.c. */
extern Json changed_nodes_to_json(const Review *review);
extern Json later_sql_to_json(const Review *review);

/* "origins": each edit, with the models that only inherit its difference. */
extern Json origins_to_json(const Assessment *assessment);

/* "graph", in downstream.c. */
extern Json downstream_to_json(const Assessment *assessment);

#endif
