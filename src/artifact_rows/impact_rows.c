/*
 * impact_rows.c
 *		dbt_state_impact.
 */
#include "postgres.h"

#include "impact/impact.h"
#include "util/call.h"
#include "warehouse/location.h"

enum
{
	ARG_PROD,
	ARG_PR,
	ARG_SCHEMA_MAP
};

/* What happens to the whole node comes first, and then the columns by name. */
static int
compare_effects(const ListCell *a, const ListCell *b)
{
	const Effect *left = lfirst(a);
	const Effect *right = lfirst(b);
	int order = strcmp(left->column ? left->column : "", right->column ? right->column : "");

	return order != 0 ? order : (int) left->kind - (int) right->kind;
}

static void
emit_effects(FunctionCallInfo fcinfo, const DbtNode *node, const NodeImpact *impact)
{
	List *effects = list_copy(impact->effects);
	ListCell *cell;

	list_sort(effects, compare_effects);
	foreach(cell, effects)
	{
		const Effect *effect = lfirst(cell);
		ResultRow row = {.count = 0};

		CHECK_FOR_INTERRUPTS();
		row_add_str(&row, node->identity.unique_id);
		row_add_cstring(&row, effect->column);
		row_add_cstring(&row, effect_name(effect->kind));
		row_add_str(&row, effect->origin.id);
		row_add_cstring(&row, effect->origin.column);
		row_add_cstring(&row, effect->detail);
		row_emit(&row, fcinfo);
	}
}

SQL_FUNCTION(dbt_state_impact);

Datum
dbt_state_impact(PG_FUNCTION_ARGS)
{
	ManifestPair *manifests;
	const Impact *impact;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	manifests =
		read_manifest_pair(optional_jsonb(fcinfo, ARG_PROD), optional_jsonb(fcinfo, ARG_PR));
	warn_of_same_invocation(manifests);
	impact =
		impact_find(manifests, read_schema_map(optional_jsonb(fcinfo, ARG_SCHEMA_MAP)), NULL);
	foreach(cell, nodes_by_id(manifests->pr, NK_ANY))
		if (node_impact(impact, lfirst(cell)))
			emit_effects(fcinfo, lfirst(cell), node_impact(impact, lfirst(cell)));
	return (Datum) 0;
}
