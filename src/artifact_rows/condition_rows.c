/*
 * condition_rows.c
 *		dbt_state_conditions.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "state/conditions.h"
#include "util/call.h"

static void
emit_conditions(FunctionCallInfo fcinfo, const Conditions *conditions, const DbtNode *node)
{
	List *mentions = mentions_in_code(node);

	for (int bit = 0; bit < CONDITION_COUNT; bit++)
	{
		Condition condition = (Condition) (1 << bit);
		const char *source = describe_dependence(conditions, condition, mentions);
		ResultRow row = {.count = 0};

		if (source == NULL)
			continue;
		row_add_str(&row, node->identity.unique_id);
		row_add_cstring(&row, condition_name(condition));
		row_add_cstring(&row, source);
		row_emit(&row, fcinfo);
	}
}

SQL_FUNCTION(dbt_state_conditions);

Datum
dbt_state_conditions(PG_FUNCTION_ARGS)
{
	const Manifest *manifest = manifest_read("manifest", optional_jsonb(fcinfo, 0));
	const Conditions *conditions =
		conditions_find(macro_graph_build(manifest), strmap_create(0));
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state node", ALLOCSET_DEFAULT_SIZES);
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, nodes_by_id(manifest, NK_WITH_BODY))
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);

		emit_conditions(fcinfo, conditions, lfirst(cell));
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	return (Datum) 0;
}
