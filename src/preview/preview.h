/*
 * preview.h
 *		Running prod's and the pull request's SQL over the same data.  See README.md.
 */
#ifndef DBT_STATE_PREVIEW_PREVIEW_H
#define DBT_STATE_PREVIEW_PREVIEW_H

#include "diff/diff.h"
#include "impact/impact.h"

typedef enum PreviewOutcome
{
	PREVIEW_RAN,
	PREVIEW_NOT_NEEDED, /* it is identical, without being run */
	PREVIEW_NOT_POSSIBLE,
	PREVIEW_FAILED
} PreviewOutcome;

typedef struct PreviewedModel
{
	const DbtNode *node;
	PreviewOutcome outcome;
	const char *reason; /* why it was not run, or whose SQL failed; it quotes no data */
	const ErrorData
		*error; /* for PREVIEW_FAILED, unless the analysis knew; it may quote data */
	bool row_security_hides; /* rows of something that it is made from */

	/* For PREVIEW_RAN, by Side.  A new model has no prod side. */
	DiffQuery queries[2];
	TupleDesc columns[2];
} PreviewedModel;

/* Runs under the preview's snapshot, and in memory that is reset after it. */
typedef void (*PreviewReader)(const PreviewedModel *model, void *argument);

/* Takes models, seeds and snapshots of pr.  The reader gets each once, after those above it. */
extern void preview_models(ManifestPair *manifests, Impact *impact, const List *wanted,
						   PreviewReader reader, void *argument);

#endif
