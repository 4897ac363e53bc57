/*
 * review.h
 *		Comparing the relations of the models that a pull request selects.
 */
#ifndef DBT_STATE_REVIEW_H
#define DBT_STATE_REVIEW_H

#include "diff/diff.h"
#include "select/evaluate.h"

typedef struct Review
{
	Comparison *comparison;
	Scope scope;
	Selection selection;
	const Outcomes *run_results; /* may be NULL */
	Json schema_map;
	Span given;
	int64 sample;
	Oid extension_schema;
} Review;

typedef enum ModelStatus
{
	MODEL_COMPARED,
	MODEL_NEW,
	MODEL_REMOVED,
	MODEL_EPHEMERAL,
	MODEL_NOT_BUILT,
	MODEL_BUILD_FAILED,
	MODEL_MISSING_IN_PROD,
	MODEL_SAME_RELATION,
	MODEL_OTHER_DATABASE,
	MODEL_ERROR
} ModelStatus;

/* Our words, and then the user's if there are any, so that each can be escaped as it needs. */
typedef struct Note
{
	const char *phrase;
	const char *subject;
} Note;

typedef struct ModelResult
{
	const DbtNode *node;
	ModelStatus status;
	List *notes;

	/* As far as they were worked out.  The lists hold C strings. */
	List *key;
	const char *event_time;
	List *excluded;
	float8 tolerance;

	/* For MODEL_COMPARED. */
	DiffSummary summary;
	Json samples; /* an array of objects that are like the rows of dbt_state_diff */
} ModelResult;

/* Gets each result in memory that is reset after it. */
typedef void (*ResultReader)(const ModelResult *result, void *argument);

extern Review *review_of_arguments(FunctionCallInfo fcinfo);

/* In the order of their ids, with those that the pull request removes. */
extern void review_models(const Review *review, ResultReader reader, void *argument);

extern const char *status_name(const ModelResult *result);
extern void add_note(ModelResult *result, const char *phrase, const char *subject);

#endif
