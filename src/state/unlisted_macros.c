/*
 * unlisted_macros.c
 *		The changed macros that a node can run, although the manifest does not list them for it.
 *
 * Only edits to the macros of the project and its packages count here.  Otherwise each upgrade
 * of dbt would rebuild everything.
 */
#include "postgres.h"

#include "artifact/lookups.h"
#include "state/listed_macros.h"
#include "state/unlisted_macros.h"
#include "util/alloc.h"

typedef List *(*MentionReader)(const Manifest *manifest, const DbtNode *node);

static bool
lists_id(Json ids, Str wanted)
{
	foreach_json(id, ids)
		if (str_equal(json_str(id.value), wanted))
			return true;
	return false;
}

/* Does the manifest have a macro for each of these ids? */
static bool
has_all_macros(const Manifest *manifest, Json ids)
{
	foreach_json(id, ids)
		if (manifest_macro(manifest, json_str(id.value)) == NULL)
			return false;
	return true;
}

/*
 * The macros of pr that untouched code now calls in the place of others, although none came or
 * went.  That is all that shows of a new order of dispatch.
 */
static List *
newly_dispatched_macros(const ManifestPair *manifests)
{
	List *macros = NIL;

	for (int index = 0; index < manifests->pr->macro_count; index++)
	{
		const Macro *caller = &manifests->pr->macros[index];
		const Macro *previous = same_macro_in(manifests->prod, caller);
		Json before = previous ? macro_callee_ids(previous) : MISSING_JSON;
		Json after = macro_callee_ids(caller);

		CHECK_FOR_INTERRUPTS();
		if (previous == NULL || json_same_bytes(before, after) ||
			!str_equal(previous->code, caller->code) ||
			!has_all_macros(manifests->pr, before) || !has_all_macros(manifests->prod, after))
			continue;
		foreach_json(id, after)
		{
			const Macro *callee = manifest_macro(manifests->pr, json_str(id.value));

			if (callee && !lists_id(before, callee->identity.unique_id))
				macros = lappend(macros, unconstify(Macro *, callee));
		}
	}
	return macros;
}

/* The changed Macros are those of this manifest. */
static MacroSide
make_side(const Manifest *manifest, const MacroGraph *graph, const List *changed)
{
	MacroSide side = {manifest, graph, NULL};
	bool *is_changed = alloc_array(bool, manifest->macro_count);
	ListCell *cell;

	foreach(cell, changed)
		is_changed[((const Macro *) lfirst(cell))->index] = true;
	if (changed != NIL)
		side.changed = search_for_macros(graph, is_changed);
	return side;
}

UnlistedMacros *
unlisted_macros_find(const ManifestPair *manifests, const List *changed)
{
	UnlistedMacros *macros = palloc(sizeof(UnlistedMacros));
	const MacroGraph *pr_graph = macro_graph_build(manifests->pr);
	List *removed = NIL;
	List *present = NIL;
	ListCell *cell;

	foreach(cell, changed)
	{
		Macro *macro = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (is_builtin_macro(manifests->pr, macro))
			continue;
		if (manifest_macro(manifests->pr, macro->identity.unique_id))
			present = lappend(present, macro);
		else
			removed = lappend(removed, macro);
	}

	/* Where the project's macros are the same, one graph serves both. */
	macros->prod =
		make_side(manifests->prod,
				  removed || present ? macro_graph_build(manifests->prod) : pr_graph, removed);
	if (is_from_one_release(manifests))
		present = list_concat(present, newly_dispatched_macros(manifests));
	macros->pr = make_side(manifests->pr, pr_graph, present);
	return macros;
}

bool
reaches_changed_macro(const MacroSide *side, const List *mentions)
{
	return side->changed && search_hits(side->changed, mentions);
}

static bool
side_has_change(const MacroSide *side, const DbtNode *node, MentionReader reader)
{
	return side->changed && search_hits(side->changed, reader(side->manifest, node));
}

static List *
changes_on_side(const MacroSide *side, const DbtNode *node, MentionReader reader)
{
	return side->changed ? macros_found(side->changed, reader(side->manifest, node)) : NIL;
}

/* Do the reader's mentions lead to a changed macro, in either version of the node? */
static bool
has_change(const NodePair *pair, MentionReader reader)
{
	return side_has_change(&pair->facts->macros->pr, pair->pr, reader) ||
		   side_has_change(&pair->facts->macros->prod, pair->prod, reader);
}

/* The changed Macros that they lead to. */
static List *
changes_of(const NodePair *pair, MentionReader reader)
{
	return list_concat(changes_on_side(&pair->facts->macros->pr, pair->pr, reader),
					   changes_on_side(&pair->facts->macros->prod, pair->prod, reader));
}

/* Notes each of those macros, or just one difference if no details are wanted. */
static void
note_changes(NodePair *pair, MentionReader reader)
{
	ListCell *cell;

	if (pair->wants_details)
		foreach(cell, changes_of(pair, reader))
			note_macro(pair, lfirst(cell));
	else if (has_change(pair, reader))
		note_difference(pair, NULL, MISSING_JSON, MISSING_JSON);
}

void
compare_naming_macros(NodePair *pair)
{
	note_changes(pair, mentions_of_naming);
}

/* For the macros that dbt looks up to build the node, such as its materialization. */
void
compare_machinery_macros(NodePair *pair)
{
	note_changes(pair, mentions_of_machinery);
}

/* A MentionReader for the node's code and hooks. */
static List *
mentions_of_own_jinja(const Manifest *unused pg_attribute_unused(), const DbtNode *node)
{
	return mentions_in_node(node);
}

void
compare_unlisted_macros(NodePair *pair)
{
	NodePair detailed = *pair;
	List *changes;
	StrMap *listed;
	ListCell *cell;

	if (!has_change(pair, mentions_of_own_jinja))
		return;
	if (!pair->wants_details && !pair->is_modified)
	{
		note_difference(pair, NULL, MISSING_JSON, MISSING_JSON);
		return;
	}

	/* What dbt sees has a reason of its own. */
	changes = changes_of(pair, mentions_of_own_jinja);
	listed = strmap_create(list_length(changes));
	detailed.wants_details = true;
	foreach(cell, trial_differences(&detailed, compare_listed_macros))
		strmap_add(listed, str_from(((const Difference *) lfirst(cell))->field), 0);
	foreach(cell, changes)
		if (strmap_get(listed, ((const Macro *) lfirst(cell))->identity.unique_id) == NOT_FOUND)
			note_macro(pair, lfirst(cell));
}
