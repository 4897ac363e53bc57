/*
 * macros.c
 *		Which macros changed, and which call a changed one at any depth.
 */
#include "postgres.h"

#include "nodes/bitmapset.h"

#include "artifact/calls.h"
#include "state/macros.h"
#include "util/adjacency.h"
#include "util/alloc.h"
#include "util/errors.h"

/* The macros of pr keep their indexes as vertices, and those that it removed follow them. */
struct MacroChanges
{
	const Manifest *prod;
	const Manifest *pr;
	int vertex_count;
	List *changed;
	CallFinder *calls;
	Adjacency callees;
	bool *is_changed;
	bool *is_affected; /* changed itself, or calls one that is affected */
	bool *is_affected_by_project;
};

static int
vertex_of(const MacroChanges *changes, Str id)
{
	int index = strmap_get(changes->pr->macro_indexes, id);

	if (index != NOT_FOUND)
		return index;
	index = strmap_get(changes->prod->macro_indexes, id);
	return index == NOT_FOUND ? NOT_FOUND : changes->pr->macro_count + index;
}

static const Macro *
macro_at(const MacroChanges *changes, int vertex)
{
	int count = changes->pr->macro_count;

	return vertex < count ? &changes->pr->macros[vertex] :
							&changes->prod->macros[vertex - count];
}

static bool
has_changed(const MacroChanges *changes, int vertex)
{
	const Macro *macro = macro_at(changes, vertex);
	bool is_in_pr = vertex < changes->pr->macro_count;
	const Macro *other =
		manifest_macro(is_in_pr ? changes->prod : changes->pr, macro->owner.id);

	if (other && (!is_in_pr || str_equal(other->code, macro->code)))
		return false;

	/* dbt 2 has its own copy of dbt's macros, and lists each snapshot among them too. */
	return str_starts_with(macro->owner.id, str_from("macro.")) &&
		   (is_from_dbt2(changes->prod) == is_from_dbt2(changes->pr) ||
			!is_builtin_macro(changes->pr, macro));
}

/* For a Json array of ids. */
static List *
append_vertices(const MacroChanges *changes, List *vertices, Json ids)
{
	foreach_json(id, ids)
	{
		int vertex = vertex_of(changes, json_str(id.value));

		if (vertex != NOT_FOUND)
			vertices = lappend_int(vertices, vertex);
	}
	return vertices;
}

/* With "as_in_prod", also the macros that it called before and that are gone. */
static List *
callees_of(const MacroChanges *changes, const Macro *macro, bool as_in_prod)
{
	const Macro *previous = manifest_macro(changes->prod, macro->owner.id);
	List *callees = append_vertices(changes, find_calls(changes->calls, macro->code),
									macro_callee_ids(macro));
	ListCell *cell;

	if (as_in_prod && previous)
		foreach(cell, append_vertices(changes, NIL, macro_callee_ids(previous)))
			if (lfirst_int(cell) >= changes->pr->macro_count)
				callees = lappend_int(callees, lfirst_int(cell));
	return callees;
}

/* Returns which vertices lead to one of the roots, and leaves the edges in "callees". */
static bool *
spread_to_callers(MacroChanges *changes, List *roots, bool as_in_prod)
{
	bool *reached = alloc_array(bool, changes->vertex_count);
	List *ends[2] = {NIL, NIL};
	Adjacency callers;
	ListCell *cell;

	for (int caller = 0; caller < changes->pr->macro_count; caller++)
	{
		foreach(cell, callees_of(changes, &changes->pr->macros[caller], as_in_prod))
		{
			ends[0] = lappend_int(ends[0], caller);
			ends[1] = lappend_int(ends[1], lfirst_int(cell));
		}
	}
	changes->callees = adjacency_build(changes->vertex_count, ends[0], ends[1]);
	callers = adjacency_build(changes->vertex_count, ends[1], ends[0]);

	adjacency_spread(&callers, list_copy(roots), reached);
	return reached;
}

MacroChanges *
macro_changes_find(const Manifest *prod, const Manifest *pr)
{
	MacroChanges *changes = palloc(sizeof(MacroChanges));
	List *by_project = NIL;

	*changes = (MacroChanges){prod, pr, pr->macro_count + prod->macro_count, .changed = NIL};
	changes->is_changed = alloc_array(bool, changes->vertex_count);
	for (int vertex = 0; vertex < changes->vertex_count; vertex++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!has_changed(changes, vertex))
			continue;
		changes->is_changed[vertex] = true;
		changes->changed = lappend_int(changes->changed, vertex);
		if (!is_builtin_macro(pr, macro_at(changes, vertex)))
			by_project = lappend_int(by_project, vertex);
	}

	changes->calls = call_finder_create(pr, changes->changed != NIL);
	changes->is_affected = spread_to_callers(changes, changes->changed, false);
	changes->is_affected_by_project = spread_to_callers(changes, by_project, true);
	return changes;
}

static List *
macros_where(const MacroChanges *changes, const bool *flags)
{
	List *macros = NIL;

	for (int vertex = 0; vertex < changes->vertex_count; vertex++)
	{
		CHECK_FOR_INTERRUPTS();
		if (flags[vertex])
			macros = lappend(macros, unconstify(Macro *, macro_at(changes, vertex)));
	}
	return macros;
}

List *
changed_macros(const MacroChanges *changes)
{
	return macros_where(changes, changes->is_changed);
}

List *
macros_affected_by_project(const MacroChanges *changes)
{
	return macros_where(changes, changes->is_affected_by_project);
}

static List *
macros_of_node(const MacroChanges *changes, const DbtNode *node)
{
	return append_vertices(changes, find_calls(changes->calls, node_str(node, FIELD_RAW_CODE)),
						   node_member(node, FIELD_DEPENDS_ON, "macros", JK_ARRAY));
}

const bool *
macros_called_by_nodes(const MacroChanges *changes)
{
	bool *is_called = alloc_array(bool, changes->vertex_count);

	foreach_dbt_node(node, changes->pr, NK_ANY & ~NK_SOURCE)
		adjacency_spread(&changes->callees, macros_of_node(changes, node), is_called);
	return is_called;
}

/* Walks down from the vertices, through those that are flagged, to the ones that changed. */
static void
note_changes_below(NodePair *pair, List *pending, const bool *flags)
{
	const MacroChanges *changes = pair->comparison->macros;
	Bitmapset *seen = NULL;

	while (pending != NIL)
	{
		int vertex = llast_int(pending);
		Str id = macro_at(changes, vertex)->owner.id;

		CHECK_FOR_INTERRUPTS();
		pending = list_delete_last(pending);
		if (!flags[vertex] || bms_is_member(vertex, seen))
			continue;
		seen = bms_add_member(seen, vertex);

		/* A selector only asks whether there is one. */
		if (changes->is_changed[vertex] || !pair->wants_details)
			note_difference(pair, str_to_cstring(id), macro_source(changes->prod, id),
							macro_source(changes->pr, id));
		if (!pair->wants_details)
			return;
		foreach_neighbor(callee, &changes->callees, vertex)
			pending = lappend_int(pending, *callee);
	}
}

void
note_changes_behind(NodePair *pair, const Macro *macro)
{
	const MacroChanges *changes = pair->comparison->macros;

	note_changes_below(pair, list_make1_int(vertex_of(changes, macro->owner.id)),
					   changes->is_affected_by_project);
}

void
compare_macros(NodePair *pair)
{
	const MacroChanges *changes = pair->comparison->macros;
	const Owner *owner = &pair->pr->owner;
	Json ids = node_member(pair->pr, FIELD_DEPENDS_ON, "macros", JK_ARRAY);

	/* dbt parse writes null for a generic test that is not defined. */
	require_each(owner, "depends_on.macros", ids, JK_STRING | JK_NULL);
	if (changes->changed == NIL)
		return;

	foreach_json(id, ids)
		if (id.value.kind == JK_NULL)
			bad_argument(
				errmsg("\"%.*s\" in %s depends on a macro or generic test that does not exist",
					   STR_ARGS(owner->id), owner->argument));
	note_changes_below(pair, macros_of_node(changes, pair->pr), changes->is_affected);
}
