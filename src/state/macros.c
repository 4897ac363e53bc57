/*
 * macros.c
 *		Which macros changed, and which call a changed one at any depth.
 */
#include "postgres.h"

#include "state/macros.h"
#include "util/adjacency.h"
#include "util/alloc.h"
#include "util/errors.h"

/* The macros of pr keep their indexes as vertices, and those that it removed follow them. */
struct MacroChanges
{
	const Manifest *prod;
	const Manifest *pr;
	bool any;
	bool *affected; /* changed itself, or calls one that is affected */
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

static List *
changed_vertices(const MacroChanges *changes)
{
	List *changed = NIL;

	for (int i = 0; i < changes->pr->macro_count; i++)
	{
		const Macro *macro = &changes->pr->macros[i];
		const Macro *previous = manifest_macro(changes->prod, macro->owner.id);

		CHECK_FOR_INTERRUPTS();
		if (previous == NULL || !str_equal(previous->code, macro->code))
			changed = lappend_int(changed, i);
	}
	for (int i = 0; i < changes->prod->macro_count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (manifest_macro(changes->pr, changes->prod->macros[i].owner.id) == NULL)
			changed = lappend_int(changed, changes->pr->macro_count + i);
	}
	return changed;
}

static Adjacency
find_callers(const MacroChanges *changes, int vertex_count)
{
	List *callees = NIL;
	List *callers = NIL;

	for (int caller = 0; caller < changes->pr->macro_count; caller++)
	{
		foreach_json(id, macro_callee_ids(&changes->pr->macros[caller]))
		{
			int callee = vertex_of(changes, json_str(id.value));

			if (callee == NOT_FOUND)
				continue;
			callees = lappend_int(callees, callee);
			callers = lappend_int(callers, caller);
		}
	}
	return adjacency_build(vertex_count, callees, callers);
}

MacroChanges *
macro_changes_find(const Manifest *prod, const Manifest *pr)
{
	MacroChanges *changes = palloc(sizeof(MacroChanges));
	int vertex_count = pr->macro_count + prod->macro_count;
	Adjacency callers;
	List *pending;

	*changes = (MacroChanges){prod, pr, false, alloc_array(bool, vertex_count)};
	pending = changed_vertices(changes);
	changes->any = pending != NIL;
	callers = find_callers(changes, vertex_count);

	while (pending != NIL)
	{
		int vertex = llast_int(pending);

		CHECK_FOR_INTERRUPTS();
		pending = list_delete_last(pending);
		if (changes->affected[vertex])
			continue;
		changes->affected[vertex] = true;
		foreach_neighbor(caller, &callers, vertex)
			pending = lappend_int(pending, *caller);
	}
	return changes;
}

void
compare_macros(NodePair *pair)
{
	const MacroChanges *changes = pair->comparison->macros;
	const Owner *owner = &pair->pr->owner;
	Json ids = node_member(pair->pr, FIELD_DEPENDS_ON, "macros", JK_ARRAY);

	/* dbt parse writes null for a generic test that is not defined. */
	require_each(owner, "depends_on.macros", ids, JK_STRING | JK_NULL);
	if (!changes->any)
		return;

	foreach_json(id, ids)
	{
		int vertex = vertex_of(changes, json_str(id.value));

		if (id.value.kind == JK_NULL)
			bad_argument(
				errmsg("\"%.*s\" in %s depends on a macro or generic test that does not exist",
					   STR_ARGS(owner->id), owner->argument));
		if (vertex != NOT_FOUND && changes->affected[vertex])
			note_difference(pair, str_to_cstring(json_str(id.value)), MISSING_JSON,
							MISSING_JSON);
	}
}
