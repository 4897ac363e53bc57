/*
 * results.c
 *		What a run left behind: run_results.json and sources.json.
 */
#include "postgres.h"

#include "utils/formatting.h"

#include "artifact/results.h"
#include "util/alloc.h"

static void
read_outcome(Outcome *outcome, const Artifact *artifact, Json result)
{
	Json id = required_member(&artifact->identity, result, "results[].unique_id", JK_STRING);
	Json max_loaded_at = json_get(result, "max_loaded_at");
	Str status;

	outcome->identity = (Identity){artifact->identity.argument, json_str(id)};
	outcome->json = result;

	/* Previews of dbt 2 capitalize it. */
	status = json_str(required_member(&outcome->identity, result, "status", JK_STRING));
	outcome->status = str_from(asc_tolower(status.data, status.len));

	outcome->has_max_loaded_at = json_is_set(max_loaded_at);
	if (outcome->has_max_loaded_at)
		outcome->max_loaded_at =
			require_timestamp(&outcome->identity, "max_loaded_at", max_loaded_at);
}

Outcomes *
outcomes_read(const char *argument, const Jsonb *document, ArtifactKind kind)
{
	Artifact artifact = artifact_open(argument, document, kind);
	Json results = required_member(&artifact.identity, artifact.root, "results", JK_ARRAY);
	Outcomes *outcomes = palloc(sizeof(Outcomes));

	Assert(kind == ARTIFACT_RUN_RESULTS || kind == ARTIFACT_SOURCES);
	outcomes->artifact = artifact;
	outcomes->count = json_size(results);
	outcomes->items = alloc_array(Outcome, outcomes->count);
	outcomes->indexes = strmap_create(outcomes->count);
	foreach_json(result, require_each(&artifact.identity, "results", results, JK_OBJECT))
	{
		Outcome *outcome = &outcomes->items[result.index];

		read_outcome(outcome, &artifact, result.value);
		strmap_add(outcomes->indexes, outcome->identity.unique_id, result.index);
	}
	return outcomes;
}

const Outcome *
outcome_of(const Outcomes *outcomes, Str id)
{
	int index = strmap_get(outcomes->indexes, id);

	return index == NOT_FOUND ? NULL : &outcomes->items[index];
}
