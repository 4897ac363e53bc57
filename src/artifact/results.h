/*
 * results.h
 *		What a run left behind: run_results.json and sources.json.
 */
#ifndef DBT_STATE_RESULTS_H
#define DBT_STATE_RESULTS_H

#include "artifact/artifact.h"
#include "util/strmap.h"

/* One element of "results": what became of one node. */
typedef struct Outcome
{
	Identity identity;
	Json json;
	Str status; /* in lower case */

	/* From sources.json, where the freshness query ran. */
	bool has_max_loaded_at;
	TimestampTz max_loaded_at;
} Outcome;

typedef struct Outcomes
{
	Artifact artifact;
	Outcome *items; /* in the order of the file */
	int count;
	StrMap *indexes; /* from a unique_id to its place among the items */
} Outcomes;

/*
 * Reads an artifact of kind ARTIFACT_RUN_RESULTS or ARTIFACT_SOURCES, and raises as
 * artifact_open does.  The result points into the document.
 */
extern Outcomes *outcomes_read(const char *argument, const Jsonb *document, ArtifactKind kind);

/* Returns NULL if the file has no result for that unique_id. */
extern const Outcome *outcome_of(const Outcomes *outcomes, Str id);

#endif
