/*
 * inspect.c
 *		dbt_state_inspect, which the store checks and describes an artifact with.
 */
#include "postgres.h"

#include "artifact_rows/row_values.h"
#include "artifact_rows/result_rows.h"
#include "artifact_rows/validate.h"

static const char *const kind_names[] = {
	[ARTIFACT_MANIFEST] = "manifest",
	[ARTIFACT_RUN_RESULTS] = "run_results",
	[ARTIFACT_SOURCES] = "sources",
	[ARTIFACT_CATALOG] = "catalog",
};

/* A baseline that cannot be read should fail now, and not in each later pull request. */
static void
validate(const Artifact *artifact, const Jsonb *document)
{
	if (artifact->kind == ARTIFACT_CATALOG)
		required_member(&artifact->identity, artifact->root, "nodes", JK_OBJECT);
	else if (artifact->kind == ARTIFACT_MANIFEST)
		validate_manifest(manifest_read(artifact->identity.argument, document));
	else
		validate_outcomes(outcomes_read(artifact->identity.argument, document, artifact->kind));
}

SQL_FUNCTION(dbt_state_inspect);

Datum
dbt_state_inspect(PG_FUNCTION_ARGS)
{
	const Jsonb *document = optional_jsonb(fcinfo, 0);
	Artifact artifact = artifact_open("artifact", document, ANY_ARTIFACT);
	const Identity *identity = &artifact.identity;
	const char *generated_at = "metadata.generated_at";
	ResultRow row = {.count = 0};

	validate(&artifact, document);
	row_add_cstring(&row, kind_names[artifact.kind]);
	row_add_text(
		&row, checked_member(identity, artifact.metadata, "metadata.project_name", JK_STRING));
	row_add_text(&row, json_get(artifact.metadata, "dbt_version"));
	row_add_text(&row, json_get(artifact.metadata, "invocation_id"));
	row_add_timestamp(&row, identity, generated_at,
					  required_member(identity, artifact.metadata, generated_at, JK_STRING));
	row_add(&row, PointerGetDatum(document));
	return row_result(&row, fcinfo);
}
