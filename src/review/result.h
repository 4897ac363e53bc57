/*
 * result.h
 *		What came of comparing one model.
 */
#ifndef DBT_STATE_RESULT_H
#define DBT_STATE_RESULT_H

#include "artifact/node.h"
#include "diff/diff.h"

typedef enum ModelStatus
{
	MODEL_COMPARED, /* the summary says what came of it */
	MODEL_NEW,
	MODEL_REMOVED,
	MODEL_EPHEMERAL,
	MODEL_NOT_BUILT,	   /* CI's relation does not exist */
	MODEL_BUILT_OTHERWISE, /* CI's target builds it from other SQL than production, or not */
	MODEL_BUILD_FAILED,	   /* dbt failed on it, or skipped it */
	MODEL_MISSING_IN_PROD,
	MODEL_SAME_RELATION,  /* CI's relation is prod's, or a view onto it */
	MODEL_OTHER_DATABASE, /* a relation is elsewhere, and not in schema_map */
	MODEL_ERROR,
	MODEL_NOT_PREVIEWED,  /* a preview cannot run it faithfully */
	MODEL_AS_COMPARED,	  /* a preview found that its built tables show the difference */
	MODEL_KNOWN_IDENTICAL /* a preview did not need to run it */
} ModelStatus;

typedef struct ModelResult
{
	const DbtNode *node; /* pr's, or prod's for MODEL_REMOVED */
	ModelStatus status;
	bool is_previewed; /* it comes from running the SQL, and not from built tables */
	bool was_run;	   /* for MODEL_KNOWN_IDENTICAL: prod's SQL was, and gave what CI built */
	bool is_exactly_same; /* by a preview: no reader can tell its versions apart */
	List *notes;		  /* C strings, which may hold the user's text */

	/* How it was compared.  Each is NULL if there is none.  The lists hold C strings. */
	List *key;
	const char *event_time;
	List *ignored_columns; /* what the review left out by itself */

	/* For MODEL_COMPARED. */
	DiffSummary summary;
	Json samples;	   /* an array of objects that are like the rows of dbt_state_diff */
	bool hides_window; /* its event time is personal data */
	const char *renumbered_key; /* a key column without which the rows match, or NULL */
	Json unpaired_changes;		/* with no key: by column, how many values were replaced */
	bool differs_as_accepted;	/* only in columns that a person has approved */
	List *unaccepted_columns; /* if some were approved: the others that differ, as C strings */
	Json profiles;			  /* by changed column; may be missing */
} ModelResult;

/* The note is not copied. */
extern void add_model_note(ModelResult *result, const char *note);

/* The notes with semicolons between them.  NULL if there are none. */
extern char *joined_notes(const ModelResult *result);

/* The columns that differ in rows which a key has paired, as C strings. */
extern List *names_of_modified_columns(const DiffSummary *summary);

/* Those, and the columns that were added, removed or retyped. */
extern List *names_of_differing_columns(const DiffSummary *summary);

/* By column, in how many rows it differs.  With no key that is the least that it can be. */
extern Json changed_column_counts(const ModelResult *result);

/* An element of a review's "models".  Its members include the columns of dbt_state_compare. */
extern Json model_result_to_json(const ModelResult *result);

#endif
