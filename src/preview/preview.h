/*
 * preview.h
 *		Running prod's and the pull request's SQL over the same data.  See README.md.
 */
#ifndef DBT_STATE_PREVIEW_PREVIEW_H
#define DBT_STATE_PREVIEW_PREVIEW_H

#include "diff/diff.h"
#include "impact/impact.h"
#include "preview/built_tables.h"

typedef enum PreviewOutcome
{
	PREVIEW_RAN,
	PREVIEW_NOT_NEEDED,	  /* it is identical, without being run */
	PREVIEW_AS_CI_BUILT,  /* it is identical, for prod's SQL gives what CI's relation holds */
	PREVIEW_AS_COMPARED,  /* no data has moved, so its built tables show the difference */
	PREVIEW_NOT_POSSIBLE, /* running its SQL would not show what a build does */
	PREVIEW_FAILED		  /* the SQL of one side failed, or would */
} PreviewOutcome;

typedef struct PreviewedModel
{
	const DbtNode *node;
	PreviewOutcome outcome;
	const char *reason;		 /* why it was not run, or whose SQL failed; it quotes no data */
	bool row_security_hides; /* a policy applies to something that it is made from */
	bool is_exactly_same;	 /* no reader can tell its two versions apart */

	/* For PREVIEW_FAILED, unless the analysis foresaw the failure.  It may quote data. */
	const ErrorData *error;

	/* For PREVIEW_RAN, by Side.  A new model has no prod side. */
	DiffQuery queries[2];
	TupleDesc columns[2];
} PreviewedModel;

/* Runs under the preview's snapshot.  The model and the current memory are gone afterwards. */
typedef void (*PreviewReader)(const PreviewedModel *model, void *argument);

typedef struct PreviewRequest
{
	Impact *impact;
	const List *wanted; /* models, seeds and snapshots of pr */

	/* Run a wanted model that was edited even if the analysis finds that it cannot differ. */
	bool distrusts_analysis;

	/* If not, no manifest's SQL is run, and only built relations can show a model the same. */
	bool may_run;

	/* By the index of a pr node, or NULL if nothing was built. */
	BuiltTables *tables;

	/*
	 * Take an unedited model's tables as they are, if all that it reads is known not to have
	 * moved.  Prod's table may be stale, so set this only if no verdict can depend on it.
	 */
	bool presumes_still_data;

	PreviewReader reader;
	void *argument;
} PreviewRequest;

/*
 * Previews the wanted models, all under one new snapshot.  The reader gets each of them once,
 * after those above it.  SQL that fails becomes that model's outcome.
 */
extern void preview_models(const PreviewRequest *request);

#endif
