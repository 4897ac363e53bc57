/*
 * lineage_rows.c
 *		dbt_state_lineage.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "impact/lineage.h"
#include "select/evaluate.h"
#include "util/call.h"
#include "util/type_name.h"
#include "warehouse/location.h"

#define NK_WITH_LINEAGE (NK_BUILT | NK_DATA_TEST)

enum
{
	ARG_MANIFEST,
	ARG_SELECTOR,
	ARG_SCHEMA_MAP
};

static const char *const kind_names[] = {
	[VALUE_CONSTANT] = "constant",
	[VALUE_COPY] = "copy",
	[VALUE_DERIVED] = "derived",
	[VALUE_VOLATILE] = "volatile",
};

/* What the rows for one column, or for a node's rows, have in common. */
typedef struct LineageRow
{
	FunctionCallInfo fcinfo;
	const DbtNode *node;
	const char *column;
	const char *data_type;
	const char *kind;
	const char *detail;
} LineageRow;

/* Emits one row.  The source is NULL for a column that reads no parent. */
static void
emit_source(const LineageRow *start, const ParentColumn *source)
{
	ResultRow row = {.count = 0};

	CHECK_FOR_INTERRUPTS();
	row_add_str(&row, start->node->identity.unique_id);
	row_add_cstring(&row, start->column);
	row_add_cstring(&row, start->data_type);
	row_add_cstring(&row, start->kind);
	if (source)
		row_add_str(&row, source->parent_id);
	else
		row_add_null(&row);
	row_add_cstring(&row, source ? source->column : NULL);
	row_add_cstring(&row, start->detail);
	row_emit(&row, start->fcinfo);
}

/* Emits a row for each source of each column, and then those that decide the node's rows. */
static void
emit_lineage(FunctionCallInfo fcinfo, const DbtNode *node, const NodeLineage *lineage)
{
	/* A seed's values come from its file, so there is nothing more to know of them. */
	bool is_file = node->kind == NK_SEED && lineage->column_count > 0;
	LineageRow row = {.fcinfo = fcinfo,
					  .node = node,
					  .kind = is_file ? "constant" : "unknown",
					  .detail = is_file ? NULL : lineage->unknown_reason};
	ListCell *cell;

	if (lineage->unknown_reason && lineage->column_count == 0)
		emit_source(&row, NULL);
	for (int i = 0; i < lineage->column_count; i++)
	{
		const ColumnLineage *column = &lineage->columns[i];

		row.column = column->name;
		row.data_type = type_name(column->type, column->typmod);
		if (lineage->unknown_reason == NULL)
			row.kind = kind_names[column->kind];
		if (column->sources == NIL)
			emit_source(&row, NULL);
		foreach(cell, column->sources)
			emit_source(&row, lfirst(cell));
	}

	row = (LineageRow){.fcinfo = fcinfo, .node = node, .kind = "rows"};
	foreach(cell, lineage->row_sources)
		emit_source(&row, lfirst(cell));
}

/* A NULL selector takes all the nodes that can have a lineage. */
static List *
selected_nodes(const Manifest *manifest, const char *selector)
{
	Scope scope = {.manifest = manifest, .kinds = NK_WITH_LINEAGE, .indirect = INDIRECT_EMPTY};

	return selector ? select_nodes(&scope, selector, NULL).nodes :
					  nodes_by_id(manifest, NK_WITH_LINEAGE);
}

SQL_FUNCTION(dbt_state_lineage);

Datum
dbt_state_lineage(PG_FUNCTION_ARGS)
{
	const Manifest *manifest;
	Project *project;
	List *nodes;
	MemoryContext scratch;
	MemoryContext caller;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	manifest = manifest_read("manifest", optional_jsonb(fcinfo, ARG_MANIFEST));
	nodes = selected_nodes(manifest, optional_text(fcinfo, ARG_SELECTOR));
	project = project_begin(manifest, read_schema_map(optional_jsonb(fcinfo, ARG_SCHEMA_MAP)));

	scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state row", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(scratch);
	foreach(cell, nodes)
	{
		emit_lineage(fcinfo, lfirst(cell), node_lineage(project, lfirst(cell)));
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	return (Datum) 0;
}
