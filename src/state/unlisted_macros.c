/*
 * unlisted_macros.c
 *		The changed macros that a node can run, although the manifest does not list them for it.
 *
 * Only edits to the macros of the project and its packages count here.  Otherwise each upgrade
 * of dbt would rebuild everything.
 */
#include "postgres.h"

#include "artifact/digests.h"
#include "artifact/lookups.h"
#include "state/layout.h"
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

/* "concat" for postgres__concat or default__concat.  Empty if dispatch cannot choose it. */
static Str
dispatched_name(const Manifest *manifest, const Macro *macro)
{
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, manifest->adapter_prefixes)
	{
		Str prefix = str_from(psprintf("%s__", (char *) lfirst(cell)));

		if (str_starts_with(macro_name(macro), prefix))
			return str_rest(macro_name(macro), prefix.len);
	}
	return (Str){"", 0};
}

/*
 * The macros of the project and its packages that another order of dispatch could put in or
 * out of use, because some other package implements the same name.
 */
static List *
contested_macros(const Manifest *manifest)
{
	StrMap *first_implementations = strmap_create(8);
	StrMap *contested = strmap_create(8);
	List *macros = NIL;

	for (int index = 0; index < manifest->macro_count; index++)
	{
		const Macro *macro = &manifest->macros[index];
		Str name = dispatched_name(manifest, macro);
		const Macro *first = &manifest->macros[strmap_add(first_implementations, name, index)];

		if (name.len > 0 && !str_equal(macro_package(first), macro_package(macro)))
			strmap_add(contested, name, 0);
	}
	for (int index = 0; index < manifest->macro_count; index++)
	{
		const Macro *macro = &manifest->macros[index];

		if (strmap_get(contested, dispatched_name(manifest, macro)) != NOT_FOUND &&
			!is_builtin_macro(manifest, macro))
			macros = lappend(macros, unconstify(Macro *, macro));
	}
	return macros;
}

/* The Macros are those of the graph's manifest.  NULL if there are none. */
static const MacroSearch *
search_for(const Manifest *manifest, const MacroGraph *graph, const List *macros)
{
	bool *is_wanted = alloc_array(bool, manifest->macro_count);
	ListCell *cell;

	foreach(cell, macros)
		is_wanted[((const Macro *) lfirst(cell))->index] = true;
	return macros != NIL ? search_for_macros(graph, is_wanted) : NULL;
}

/* Those of the Macros whose text some template may put into quotes, where layout counts. */
static List *
quoted_macros(const Manifest *manifest, const MacroGraph *graph, const List *macros)
{
	List *quoted = NIL;

	if (macros == NIL)
		return NIL;
	for (int index = 0; index < manifest->macro_count; index++)
	{
		const Macro *macro = &manifest->macros[index];

		CHECK_FOR_INTERRUPTS();
		if (!is_builtin_macro(manifest, macro))
			quoted = list_concat(quoted, mentions_in_quotes(macro->code, macro_package(macro)));
	}
	foreach_dbt_node(node, manifest, NK_BUILT | NK_OPERATION)
	{
		Str package = node_str(node, FIELD_PACKAGE_NAME);
		ListCell *cell;

		quoted =
			list_concat(quoted, mentions_in_quotes(node_str(node, FIELD_RAW_CODE), package));
		foreach(cell, node_hooks(node))
			quoted = list_concat(quoted, mentions_in_quotes(str_from(lfirst(cell)), package));
	}
	return macros_found(search_for(manifest, graph, macros), quoted);
}

/* The macros of pr that may now be chosen in the place of others. */
static List *
redirected_macros(const ManifestPair *manifests)
{
	List *macros = is_from_one_release(manifests) ? newly_dispatched_macros(manifests) : NIL;

	/* dbt 2 lists no calls between macros, and no dbt those whose name is computed. */
	if (have_other_flags(manifests->prod, manifests->pr))
		macros = list_concat(macros, contested_macros(manifests->pr));
	return macros;
}

UnlistedMacros *
unlisted_macros_find(const ManifestPair *manifests, const List *changed)
{
	const Manifest *prod = manifests->prod;
	const Manifest *pr = manifests->pr;
	UnlistedMacros *macros = palloc(sizeof(UnlistedMacros));
	const MacroGraph *graph = macro_graph_build(pr);
	const MacroGraph *prod_graph;
	const MacroSearch *for_removed;
	List *redirected = redirected_macros(manifests);
	List *removed = NIL;
	List *present = NIL;
	List *rewritten = NIL;
	List *reformatted = NIL;
	ListCell *cell;

	foreach(cell, changed)
	{
		Macro *macro = lfirst(cell);
		Json before = macro_source(prod, macro->identity.unique_id);
		bool is_present = manifest_macro(pr, macro->identity.unique_id) != NULL;

		CHECK_FOR_INTERRUPTS();
		if (is_present && json_is_set(before) &&
			differ_only_in_layout(json_str(before), macro->code))
			reformatted = lappend(reformatted, macro);
		else if (is_present)
			rewritten = lappend(rewritten, macro);
		if (is_builtin_macro(pr, macro))
			continue;
		if (is_present)
			present = lappend(present, macro);
		else
			removed = lappend(removed, macro);
	}
	rewritten =
		list_concat(list_concat(rewritten, redirected), quoted_macros(pr, graph, reformatted));

	/* Where the project's macros are the same, one graph serves both. */
	prod_graph = removed || present ? macro_graph_build(prod) : graph;
	for_removed = search_for(prod, prod_graph, removed);
	macros->prod = (MacroSide){prod, prod_graph, for_removed, for_removed};
	macros->pr = (MacroSide){pr, graph, search_for(pr, graph, list_concat(present, redirected)),
							 search_for(pr, graph, rewritten)};
	return macros;
}

static bool
hits(const MacroSearch *search, const List *mentions)
{
	return search && search_hits(search, mentions);
}

bool
reaches_rewritten_macro(const UnlistedMacros *macros, const List *in_prod, const List *in_pr)
{
	return hits(macros->prod.rewritten, in_prod) || hits(macros->pr.rewritten, in_pr);
}

bool
reaches_edited_macro(const UnlistedMacros *macros, const List *in_prod, const List *in_pr)
{
	return (hits(macros->prod.changed, in_prod) || hits(macros->pr.changed, in_pr)) &&
		   reaches_rewritten_macro(macros, in_prod, in_pr);
}

List *
mentions_of_both_machineries(const NodePair *pair)
{
	List *mentions = mentions_of_machinery(pair->manifests->pr, pair->pr);

	/* The target may choose another materialization for production than CI's manifest has. */
	if (!str_equal(node_materialization(pair->prod), node_materialization(pair->pr)))
		mentions =
			list_concat(mentions, mentions_of_machinery(pair->manifests->pr, pair->prod));
	return mentions;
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
	NodePair as_in_prod = *pair;

	note_changes(pair, mentions_of_machinery);
	if (str_equal(node_materialization(pair->prod), node_materialization(pair->pr)))
		return;

	/* As in mentions_of_both_machineries. */
	as_in_prod.pr = pair->prod;
	as_in_prod.differences = pair->differences;
	note_changes(&as_in_prod, mentions_of_machinery);
	pair->differences = as_in_prod.differences;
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
	foreach(cell, differences_by(&detailed, compare_listed_macros))
		strmap_add(listed, str_from(((const Difference *) lfirst(cell))->field), 0);
	foreach(cell, changes)
		if (strmap_get(listed, ((const Macro *) lfirst(cell))->identity.unique_id) == NOT_FOUND)
			note_macro(pair, lfirst(cell));
}
