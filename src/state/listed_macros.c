/*
 * listed_macros.c
 *		Which macros changed, and which nodes call one by the lists in the manifest.
 *
 * This is dbt's view.  unlisted_macros.c finds the calls that those lists leave out.  dbt 2
 * lists none for a macro, and for a node none in a hook or into a package, so there the calls
 * are read from the code.
 */
#include "postgres.h"

#include "artifact/macro_graph.h"
#include "artifact/reach.h"
#include "state/listed_macros.h"
#include "util/alloc.h"

/* The macros of pr keep their indexes as vertices, and those that it removed follow them. */
struct ListedMacros
{
	const Manifest *prod;
	const Manifest *pr;
	int vertex_count;
	List *changed; /* of Macros */

	/* These are only set if some macro changed. */
	const MacroGraph *code; /* NULL unless pr is from dbt 2 */
	Adjacency callees;		/* between vertices */
	Reach *to_changed;		/* which vertices lead to a changed one */
};

/* NOT_FOUND if neither manifest has the macro. */
static int
vertex_of(const ListedMacros *macros, Str id)
{
	int index = strmap_get(macros->pr->macro_indexes, id);

	if (index != NOT_FOUND)
		return index;
	index = strmap_get(macros->prod->macro_indexes, id);
	return index == NOT_FOUND ? NOT_FOUND : macros->pr->macro_count + index;
}

static const Macro *
macro_at(const ListedMacros *macros, int vertex)
{
	int count = macros->pr->macro_count;

	return vertex < count ? &macros->pr->macros[vertex] : &macros->prod->macros[vertex - count];
}

/* A macro that both manifests have counts only at its vertex in pr. */
static bool
has_changed(const ListedMacros *macros, int vertex)
{
	const Macro *macro = macro_at(macros, vertex);
	bool is_in_pr = vertex < macros->pr->macro_count;
	const Macro *other = same_macro_in(is_in_pr ? macros->prod : macros->pr, macro);

	if (other && (!is_in_pr || str_equal(other->code, macro->code)))
		return false;

	/* dbt 2 has its own copy of dbt's macros. */
	return is_callable_macro(macro) &&
		   (is_from_dbt2(macros->prod) == is_from_dbt2(macros->pr) ||
			!is_builtin_macro(macros->pr, macro));
}

/* Takes an array of macros' ids, and skips those that neither manifest has. */
static List *
append_vertices(const ListedMacros *macros, List *vertices, Json ids)
{
	foreach_json(id, ids)
	{
		int vertex = vertex_of(macros, json_str(id.value));

		if (vertex != NOT_FOUND)
			vertices = lappend_int(vertices, vertex);
	}
	return vertices;
}

/* The edges from each macro of pr to those that it calls. */
static Adjacency
find_callees(const ListedMacros *macros)
{
	List *callers = NIL;
	List *callees = NIL;

	for (int caller = 0; caller < macros->pr->macro_count; caller++)
	{
		const Macro *macro = &macros->pr->macros[caller];

		CHECK_FOR_INTERRUPTS();
		if (macros->code)
			foreach_neighbor(callee, macro_callees(macros->code), caller)
				if (*callee < macros->pr->macro_count)
					callees = lappend_int(callees, *callee);
		callees = append_vertices(macros, callees, macro_callee_ids(macro));
		while (list_length(callers) < list_length(callees))
			callers = lappend_int(callers, caller);
	}
	return adjacency_build(macros->vertex_count, callers, callees);
}

ListedMacros *
listed_macros_find(const Manifest *prod, const Manifest *pr)
{
	ListedMacros *macros = palloc(sizeof(ListedMacros));
	bool *is_changed;

	*macros = (ListedMacros){prod, pr, pr->macro_count + prod->macro_count, .changed = NIL};
	is_changed = alloc_array(bool, macros->vertex_count);
	for (int vertex = 0; vertex < macros->vertex_count; vertex++)
	{
		CHECK_FOR_INTERRUPTS();
		is_changed[vertex] = has_changed(macros, vertex);
		if (is_changed[vertex])
			macros->changed =
				lappend(macros->changed, unconstify(Macro *, macro_at(macros, vertex)));
	}

	if (macros->changed != NIL)
	{
		macros->code = is_from_dbt2(pr) ? macro_graph_build(pr) : NULL;
		macros->callees = find_callees(macros);
		macros->to_changed = reach_build(&macros->callees, macros->vertex_count, is_changed);
	}
	return macros;
}

List *
changed_macros(const ListedMacros *macros)
{
	return list_copy(macros->changed);
}

/* For dbt 2: the vertices of the macros that the node's code and hooks call. */
static List *
calls_in_code(const ListedMacros *macros, const DbtNode *node)
{
	List *calls = NIL;
	List *vertices = NIL;
	ListCell *cell;

	foreach(cell, mentions_in_node(node))
		if (is_call(lfirst(cell)))
			calls = lappend(calls, lfirst(cell));
	foreach(cell, macros_named(macros->code, calls))
		vertices = lappend_int(vertices, ((const Macro *) lfirst(cell))->index);
	return vertices;
}

/* The vertices of the macros that the node itself calls, perhaps with repeats. */
static List *
macros_of_node(const ListedMacros *macros, const DbtNode *node)
{
	return append_vertices(macros, macros->code ? calls_in_code(macros, node) : NIL,
						   node_member(node, FIELD_DEPENDS_ON, "macros", JK_ARRAY));
}

const bool *
macros_called_by_nodes(const ListedMacros *macros)
{
	bool *is_called = alloc_array(bool, macros->vertex_count);

	Assert(macros->changed != NIL);
	foreach_dbt_node(node, macros->pr, NK_ANY & ~NK_SOURCE)
		adjacency_spread(&macros->callees, macros_of_node(macros, node), is_called);
	return is_called;
}

void
note_macro(NodePair *pair, const Macro *macro)
{
	Str id = macro->identity.unique_id;

	note_difference(pair, str_to_cstring(id), macro_source(pair->manifests->prod, id),
					macro_source(pair->manifests->pr, id));
}

/*
 * Raises if the node uses a generic test that is not defined.  dbt lists null or "None" for
 * that, by its release.
 */
static void
refuse_undefined_macro(const NodePair *pair)
{
	const Identity *identity = &pair->pr->identity;
	Json ids = node_member(pair->pr, FIELD_DEPENDS_ON, "macros", JK_ARRAY);

	require_each(identity, "depends_on.macros", ids, JK_STRING | JK_NULL);

	/* As in dbt, a project that had the fault before can still be listed. */
	if (pair->prod && pair->listed_macros->changed == NIL)
		return;
	foreach_json(id, ids)
		if (id.value.kind == JK_NULL || str_is(json_str(id.value), "None"))
			bad_argument(
				errmsg("\"%.*s\" in %s depends on a macro or generic test that does not exist",
					   STR_ARGS(identity->unique_id), identity->argument));
}

void
compare_listed_macros(NodePair *pair)
{
	const ListedMacros *macros = pair->listed_macros;
	List *called;
	ListCell *cell;

	refuse_undefined_macro(pair);
	if (macros->changed == NIL)
		return;

	called = macros_of_node(macros, pair->pr);
	if (pair->wants_details)
	{
		foreach(cell, wanted_from(macros->to_changed, called))
			note_macro(pair, macro_at(macros, lfirst_int(cell)));
		return;
	}
	foreach(cell, called)
		if (leads_to_wanted(macros->to_changed, lfirst_int(cell)))
			note_macro(pair, macro_at(macros, lfirst_int(cell)));
}
