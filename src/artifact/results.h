/*
 * results.h
 *		What a run left behind: run_results.json and sources.json.
 */
#ifndef DBT_STATE_RESULTS_H
#define DBT_STATE_RESULTS_H

#include "artifact/artifact.h"
#include "util/strmap.h"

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
	Outcome *items;
	int count;
	StrMap *indexes;
} Outcomes;

extern Outcomes *outcomes_read(const char *argument, const Jsonb *document, ArtifactKind kind);

/* NULL if the node has none. */
extern const Outcome *outcome_of(const Outcomes *outcomes, Str id);

#endif
