/*
 * functions.c
 *		dbt_state_changes and dbt_state_breaking_changes.
 */
#include "postgres.h"

#include "state/changes.h"
#include "state/contract.h"
#include "util/call.h"

static ManifestPair *
manifests_of_arguments(FunctionCallInfo fcinfo)
{
	ManifestPair *manifests =
		read_manifest_pair(optional_jsonb(fcinfo, 0), optional_jsonb(fcinfo, 1));

	warn_of_same_invocation(manifests);
	return manifests;
}

static void
emit_change(const Change *change, void *fcinfo)
{
	static const char *const kind_names[] = {
		[CHANGE_ADDED] = "added", [CHANGE_REMOVED] = "removed", [CHANGE_MODIFIED] = "modified"};
	ResultRow row = {.count = 0};

	row_add_str(&row, change->id);
	row_add_cstring(&row, change->resource_type);
	row_add_cstring(&row, kind_names[change->kind]);
	row_add_cstring(&row, change->reason ? linitial(reason_names(change->reason)) : NULL);
	row_add_cstring(&row, change->field);
	row_add_json(&row, change->prod);
	row_add_json(&row, change->pr);
	row_add(&row, BoolGetDatum(change->dbt_detects));
	row_emit(&row, fcinfo);
}

SQL_FUNCTION(dbt_state_changes);

Datum
dbt_state_changes(PG_FUNCTION_ARGS)
{
	ManifestPair *manifests = manifests_of_arguments(fcinfo);

	InitMaterializedSRF(fcinfo, 0);
	warn_of_unverified_seeds(manifests);
	read_macro_changes(manifests, emit_change, fcinfo);
	read_node_changes(manifests, emit_change, fcinfo);
	return (Datum) 0;
}

SQL_FUNCTION(dbt_state_breaking_changes);

Datum
dbt_state_breaking_changes(PG_FUNCTION_ARGS)
{
	ResultRow row = {.count = 0};
	ListCell *cell;
	ListCell *break_cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, broken_contracts(manifests_of_arguments(fcinfo)))
	{
		const BrokenContract *contract = lfirst(cell);

		foreach(break_cell, contract->breaks)
		{
			const ContractBreak *found = lfirst(break_cell);

			row_add_str(&row, contract->id);
			row_add_cstring(&row, found->kind);
			row_add_cstring(&row, found->column);
			row_add_cstring(&row, found->detail);
			row_add_cstring(&row, contract->is_error ? "error" : "warning");
			row_emit(&row, fcinfo);
		}
	}
	return (Datum) 0;
}
