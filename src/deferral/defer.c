/*
 * defer.c
 *		dbt_state_defer.
 */
#include "postgres.h"

#include "deferral/obstacles.h"
#include "deferral/readers.h"
#include "util/alloc.h"
#include "util/call.h"

enum
{
	ARG_PROD,
	ARG_PR,
	ARG_SELECTOR,
	ARG_EXCLUDE,
	ARG_FAVOR_STATE,
	ARG_SCHEMA_MAP
};

typedef struct Deferral
{
	ManifestPair *manifests;
	Json schema_map;
	bool favor_state;
} Deferral;

/* Where dbt will look for a parent, and what it will meet there. */
typedef struct Resolution
{
	const char *side; /* "prod", "ci" or "source" */
	Location location;
	List *problems; /* C strings */
} Resolution;

/* A spelling of the location that is the same for equal locations. */
static char *
qualified_name_of(Location location)
{
	return psprintf("%s.%s", quote_identifier(location.database),
					quote_qualified_identifier(location.schema, location.name));
}

/* The qualified names of the relations that the selection builds. */
static StrMap *
relations_built(const Deferral *deferral, const Selection *selection)
{
	StrMap *names = strmap_create(0);
	ListCell *cell;

	foreach(cell, selection->nodes)
	{
		const DbtNode *node = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if ((node->kind & NK_BUILT) && !node_is_ephemeral(node))
			strmap_add(names,
					   str_from(qualified_name_of(locate_node(node, deferral->schema_map))), 0);
	}
	return names;
}

/*
 * A source is never deferred, so it is of interest only if it is known to be unreadable.  It
 * may name a table that the same build is about to load from a seed.
 */
static void
flag_unreadable_sources(const Deferral *deferral, const Selection *selection, bool *is_input)
{
	StrMap *built = NULL;

	foreach_dbt_node(source, deferral->manifests->pr, NK_SOURCE)
	{
		Location location = locate_node(source, deferral->schema_map);

		if (location.local_schema == NULL || obstacles_to_reading(location) == NIL)
			continue;
		if (built == NULL)
			built = relations_built(deferral, selection);
		is_input[source->index] =
			strmap_get(built, str_from(qualified_name_of(location))) == NOT_FOUND;
	}
}

/* By node index: what the build may need and does not make. */
static bool *
flag_inputs(const Deferral *deferral, const Selection *selection)
{
	const Manifest *pr = deferral->manifests->pr;
	bool *is_input = alloc_array(bool, pr->node_count);

	foreach_dbt_node(node, pr, NK_BUILT | NK_FUNCTION)
		is_input[node->index] =
			!node_set_has(selection->set, node->index) && !node_is_ephemeral(node);
	flag_unreadable_sources(deferral, selection, is_input);
	return is_input;
}

/*
 * One problem for each declared column that the relation lacks.  Documentation goes stale
 * without breaking a build, so a column counts only if a contract promises it, or if it comes
 * with an edit that the selection leaves unbuilt.
 */
static List *
missing_columns(const Deferral *deferral, const DbtNode *node, Oid relid)
{
	const DbtNode *previous =
		manifest_node(deferral->manifests->prod, node->identity.unique_id);
	Json old_columns = previous ? node_columns(previous) : MISSING_JSON;
	List *problems = NIL;

	foreach_json(column, node_columns(node))
	{
		bool is_new = json_member(old_columns, column.key).kind == JK_MISSING;

		if ((node_enforces_contract(node) ||
			 (is_new && state_verdict(deferral->manifests, node).modified != 0)) &&
			find_declared_column(relid, node, &column) == InvalidAttrNumber)
			problems =
				lappend(problems, psprintf("it lacks column \"%.*s\"", STR_ARGS(column.key)));
	}
	return problems;
}

/* All that would go wrong if a reader looked for the node there, as C strings. */
static List *
obstacles_at(const Deferral *deferral, const DbtNode *node, Location location)
{
	Oid relid = find_relation(location, NoLock);

	if (node->kind == NK_FUNCTION)
		return obstacles_to_calling(location);
	return list_concat(obstacles_to_reading(location),
					   OidIsValid(relid) ? missing_columns(deferral, node, relid) : NIL);
}

/*
 * As in dbt, a parent is deferred if prod has built it, unless the CI schema has it too and
 * favor_state is off.
 */
static Resolution
resolve_parent(const Deferral *deferral, const DbtNode *node)
{
	const DbtNode *previous =
		manifest_node(deferral->manifests->prod, node->identity.unique_id);
	bool can_defer = previous && !node_is_ephemeral(previous);
	Location in_ci = locate_node(node, deferral->schema_map);
	Location in_prod = can_defer ? locate_node(previous, deferral->schema_map) : in_ci;
	Oid ci_relid = find_relation(in_ci, NoLock);
	bool is_in_ci = node->kind == NK_FUNCTION ? function_exists(in_ci) : OidIsValid(ci_relid);
	bool defers = can_defer && (deferral->favor_state || !is_in_ci);
	Resolution resolution = {defers ? "prod" : "ci", defers ? in_prod : in_ci, NIL};

	if (!defers && is_in_ci && !is_same_location(in_ci, in_prod) &&
		!is_clone_of(ci_relid, find_relation(in_prod, NoLock)))
		resolution.problems = list_make1(pstrdup("a leftover in the CI schema shadows prod"));
	else if (defers && in_ci.local_schema == NULL && !deferral->favor_state)
		resolution.problems = list_make1(
			pstrdup("the CI schema is in another database, where a leftover may shadow prod"));
	resolution.problems =
		list_concat(resolution.problems, obstacles_at(deferral, node, resolution.location));
	return resolution;
}

static Resolution
resolve_source(const Deferral *deferral, const DbtNode *source)
{
	Location location = locate_node(source, deferral->schema_map);

	return (Resolution){"source", location, obstacles_to_reading(location)};
}

/* The readers are ids, as C strings. */
static void
emit_input(FunctionCallInfo fcinfo, const Deferral *deferral, const DbtNode *node,
		   const List *readers)
{
	Resolution resolution = node->kind == NK_SOURCE ? resolve_source(deferral, node) :
													  resolve_parent(deferral, node);
	ResultRow row = {.count = 0};

	row_add_str(&row, node->identity.unique_id);
	row_add_cstring(&row, resolution.side);
	row_add_cstring(&row, resolution.location.label);
	row_add_cstrings(&row, readers);
	row_add_cstring(&row, resolution.problems ? join_words(resolution.problems, "; ") : NULL);
	row_emit(&row, fcinfo);
}

SQL_FUNCTION(dbt_state_defer);

Datum
dbt_state_defer(PG_FUNCTION_ARGS)
{
	Json schema_map = read_schema_map(optional_jsonb(fcinfo, ARG_SCHEMA_MAP));
	ManifestPair *manifests =
		read_manifest_pair(optional_jsonb(fcinfo, ARG_PROD), optional_jsonb(fcinfo, ARG_PR));
	Deferral deferral = {manifests, schema_map,
						 bool_argument(fcinfo, ARG_FAVOR_STATE, "favor_state")};
	Scope scope = {.manifest = manifests->pr,
				   .kinds = NK_LISTED,
				   .indirect = INDIRECT_EAGER,
				   .on_break = ON_BREAK_WARN,
				   .manifests = manifests,
				   .schema_map = schema_map};
	Selection selection;
	List **readers;
	List *inputs = NIL;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	selection = select_nodes(&scope, optional_text(fcinfo, ARG_SELECTOR),
							 optional_text(fcinfo, ARG_EXCLUDE));
	readers = find_readers(&selection, flag_inputs(&deferral, &selection));
	foreach_dbt_node(node, manifests->pr, NK_ANY)
		if (readers[node->index] != NIL)
			inputs = lappend(inputs, unconstify(DbtNode *, node));
	foreach(cell, sort_by_id(inputs))
	{
		const DbtNode *node = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		emit_input(fcinfo, &deferral, node, readers[node->index]);
	}
	return (Datum) 0;
}
