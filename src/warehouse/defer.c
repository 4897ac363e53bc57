/*
 * defer.c
 *		dbt_state_defer.
 */
#include "postgres.h"

#include "select/evaluate.h"
#include "util/alloc.h"
#include "util/call.h"
#include "warehouse/location.h"

enum
{
	ARG_PROD,
	ARG_PR,
	ARG_SELECTOR,
	ARG_EXCLUDE,
	ARG_FAVOR_STATE,
	ARG_SCHEMA_MAP
};

/* For each node, the ids of the selected nodes that read it although it is not selected. */
static List **
find_readers(const Selection *selection)
{
	const Manifest *pr = selection->scope->manifest;
	List **readers = alloc_array(List *, pr->node_count);
	const DbtNode **last_reader = alloc_array(const DbtNode *, pr->node_count);
	ListCell *cell;

	foreach(cell, selection->nodes)
	{
		const DbtNode *reader = lfirst(cell);
		List *pending =
			reader->kind & (NK_WITH_BODY | NK_UNIT_TEST) ? list_make1_int(reader->index) : NIL;

		while (pending != NIL)
		{
			int index = llast_int(pending);

			pending = list_delete_last(pending);
			foreach_neighbor(neighbor, &selection->graph.parents, index)
			{
				const DbtNode *parent = &pr->nodes[*neighbor];

				CHECK_FOR_INTERRUPTS();
				if (last_reader[*neighbor] == reader || !parent->enabled ||
					!(parent->kind & NK_BUILT))
					continue;
				last_reader[*neighbor] = reader;

				/* A unit test runs its model's SQL, and takes the columns of the inputs. */
				if (node_is_ephemeral(parent) || pr->nodes[index].kind == NK_UNIT_TEST)
					pending = lappend_int(pending, *neighbor);
				else if (!node_set_has(selection->set, *neighbor))
					readers[*neighbor] =
						lappend(readers[*neighbor], str_to_cstring(reader->owner.id));
			}
		}
	}
	return readers;
}

static void
add_problem(StringInfo problems, const char *problem)
{
	appendStringInfo(problems, "%s%s", problems->len > 0 ? "; " : "", problem);
}

static void
check_relation(StringInfo problems, const DbtNode *node, Location location)
{
	Oid relid = find_relation(location, NoLock);

	if (location.local_schema == NULL)
		add_problem(problems, "it is in another database, and cannot be checked");
	else if (!OidIsValid(relid))
		add_problem(problems, "the relation is missing");
	else
		foreach_json(column, node_columns(node))
			if (find_declared_column(relid, node, &column) == InvalidAttrNumber)
				add_problem(problems,
							psprintf("it lacks column \"%.*s\"", STR_ARGS(column.key)));
}

static void
emit_parent(FunctionCallInfo fcinfo, const Manifest *prod, const DbtNode *node, List *readers,
			Json schema_map)
{
	const DbtNode *previous = manifest_node(prod, node->owner.id);
	bool can_defer = previous && !node_is_ephemeral(previous);
	Location in_ci = locate(node, schema_map);
	Location in_prod = can_defer ? locate(previous, schema_map) : in_ci;
	Oid ci_relid = find_relation(in_ci, NoLock);
	Oid prod_relid = find_relation(in_prod, NoLock);
	bool defers = can_defer && (PG_GETARG_BOOL(ARG_FAVOR_STATE) || !OidIsValid(ci_relid));
	StringInfoData problems;
	Row row = {.count = 0};

	initStringInfo(&problems);
	if (!defers && OidIsValid(ci_relid) && !is_same_location(in_ci, in_prod) &&
		!is_clone_of(ci_relid, prod_relid))
		add_problem(&problems, "a leftover in the CI schema shadows prod");
	if (defers && in_ci.local_schema == NULL && !PG_GETARG_BOOL(ARG_FAVOR_STATE))
		add_problem(&problems,
					"the CI schema is in another database, where a leftover may shadow prod");
	check_relation(&problems, node, defers ? in_prod : in_ci);

	row_add_str(&row, node->owner.id);
	row_add_cstring(&row, defers ? "prod" : "ci");
	row_add_cstring(&row, defers ? in_prod.label : in_ci.label);
	row_add_cstrings(&row, readers);
	row_add_cstring(&row, problems.len > 0 ? problems.data : NULL);
	row_emit(&row, fcinfo);
}

SQL_FUNCTION(dbt_state_defer);

Datum
dbt_state_defer(PG_FUNCTION_ARGS)
{
	Json schema_map = read_schema_map(optional_jsonb(fcinfo, ARG_SCHEMA_MAP));
	Comparison *comparison =
		compare_documents(optional_jsonb(fcinfo, ARG_PROD), optional_jsonb(fcinfo, ARG_PR));
	Scope scope = {comparison->pr, NK_LISTED, INDIRECT_EAGER, ON_BREAK_WARN,
				   .comparison = comparison};
	Selection selection;
	List **readers;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	require_argument(fcinfo, ARG_FAVOR_STATE, "favor_state");
	selection = select_nodes(&scope, optional_text(fcinfo, ARG_SELECTOR),
							 optional_text(fcinfo, ARG_EXCLUDE));
	readers = find_readers(&selection);
	foreach(cell, nodes_by_id(comparison->pr, NK_BUILT))
	{
		const DbtNode *node = lfirst(cell);

		if (readers[node->index] != NIL)
			emit_parent(fcinfo, comparison->prod, node, readers[node->index], schema_map);
	}
	return (Datum) 0;
}
