/*
 * macro_graph.c
 *		Every macro that a piece of Jinja can run, in any branch and at any depth.
 *
 * A manifest does not hold the project's order of dispatch, so where several macros may answer
 * to a name, the name stands for all of them.
 */
#include "postgres.h"

#include "artifact/digests.h"
#include "artifact/macro_graph.h"
#include "artifact/reach.h"
#include "util/alloc.h"

struct MacroGraph
{
	const Manifest *manifest;

	/* The vertices are the macros, by their indexes, and then each var that holds Jinja. */
	int vertex_count;
	List *vars; /* JinjaVars, in that order */

	/* By vertex. */
	bool *is_builtin;
	List **mentions;
	Adjacency callees;

	/* Each name, and each package, has a number that leads to the macros which have it. */
	StrMap *names;
	Adjacency macros_by_name;
	StrMap *packages;
	Adjacency macros_by_package;

	StrMap *packages_with_nodes; /* a set: those that have a model, a test or the like */
};

struct MacroSearch
{
	const MacroGraph *graph;
	Reach *reach;
	MentionTest test; /* NULL in a search for macros */
	const void *argument;
};

/*
 * Without its package, a name is looked for in dbt, the project, and the package of the node
 * that is being rendered.  That may be any package for a macro that all nodes share.
 */
static bool
is_in_scope(const MacroGraph *graph, const Mention *mention, int index)
{
	Str project = graph->manifest->project_name;
	Str package = macro_package(&graph->manifest->macros[index]);

	if (mention->kind != MENTION_NAME)
		return true;
	if (str_is(mention->qualifier, "dbt"))
		return graph->is_builtin[index];

	/* Many of the adapter's methods run the macro of the same name. */
	if (mention->qualifier.len > 0 && !str_is(mention->qualifier, "adapter"))
		return str_equal(package, mention->qualifier);
	return graph->is_builtin[index] || project.len == 0 || str_equal(package, project) ||
		   str_equal(package, mention->package) ||
		   strmap_get(graph->packages_with_nodes, package) != NOT_FOUND;
}

/* Appends the indexes of the macros with this name that the mention can see. */
static List *
append_named(const MacroGraph *graph, List *indexes, const Mention *mention, Str name)
{
	int number = strmap_get(graph->names, name);

	if (number != NOT_FOUND)
		foreach_neighbor(index, &graph->macros_by_name, number)
		{
			CHECK_FOR_INTERRUPTS();
			if (is_in_scope(graph, mention, *index))
				indexes = lappend_int(indexes, *index);
		}
	return indexes;
}

/* In each package, postgres__name wins over default__name. */
static List *
append_dispatched(const MacroGraph *graph, List *indexes, const Mention *mention)
{
	StrMap *served = strmap_create(4);
	ListCell *prefix;
	ListCell *cell;

	foreach(prefix, graph->manifest->adapter_prefixes)
	{
		char *name = psprintf("%s__%.*s", (char *) lfirst(prefix), STR_ARGS(mention->name));

		foreach(cell, append_named(graph, NIL, mention, str_from(name)))
		{
			int index = lfirst_int(cell);

			if (strmap_add(served, macro_package(&graph->manifest->macros[index]), index) ==
				index)
				indexes = lappend_int(indexes, index);
		}
	}
	return indexes;
}

/* Appends the indexes of the macros whose name holds the part, except for dbt's own. */
static List *
append_matching(const MacroGraph *graph, List *indexes, Str part)
{
	for (int index = 0; index < graph->manifest->macro_count; index++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!graph->is_builtin[index] &&
			str_search(macro_name(&graph->manifest->macros[index]), part) >= 0)
			indexes = lappend_int(indexes, index);
	}
	return indexes;
}

/* Code that holds a package as a value, as in dbt_utils[name], can call all of it. */
static List *
append_package(const MacroGraph *graph, List *indexes, const Mention *mention)
{
	int number;

	if (mention->qualifier.len > 0 || mention->is_called || mention->member.len > 0)
		return indexes;
	number = strmap_get(graph->packages, mention->name);
	if (number != NOT_FOUND)
		foreach_neighbor(index, &graph->macros_by_package, number)
			indexes = lappend_int(indexes, *index);
	return indexes;
}

/* dbt renders the value of a var where it is read, so that can do whatever a macro can. */
static List *
append_vars(const MacroGraph *graph, List *indexes, const Mention *mention)
{
	ListCell *cell;

	foreach(cell, graph->vars)
		if (may_read_var(mention, ((const JinjaVar *) lfirst(cell))->name))
			indexes = lappend_int(indexes,
								  graph->manifest->macro_count + foreach_current_index(cell));
	return indexes;
}

/* Appends the vertices that the mention may stand for. */
static List *
append_macros(const MacroGraph *graph, List *indexes, const Mention *mention)
{
	int index;

	CHECK_FOR_INTERRUPTS();
	switch (mention->kind)
	{
		case MENTION_NAME:
			indexes = append_package(graph, indexes, mention);
			return append_named(graph, indexes, mention, mention->name);
		case MENTION_LOOKED_UP:
			return append_named(graph, indexes, mention, mention->name);
		case MENTION_DISPATCH:
			return append_dispatched(graph, indexes, mention);
		case MENTION_COMPUTED_MACRO:
			return append_matching(graph, indexes, mention->name);
		case MENTION_LISTED:
			index = strmap_get(graph->manifest->macro_indexes, mention->name);
			return index == NOT_FOUND ? indexes : lappend_int(indexes, index);
		case MENTION_VAR:
		case MENTION_COMPUTED_VAR:
			return append_vars(graph, indexes, mention);
	}
	return indexes;
}

/* Turns a list of Mentions into an integer list of the macros that they may stand for. */
static List *
macros_mentioned(const MacroGraph *graph, const List *mentions)
{
	List *indexes = NIL;
	ListCell *cell;

	foreach(cell, mentions)
		indexes = append_macros(graph, indexes, lfirst(cell));
	return indexes;
}

/* Turns an integer list of vertices into a list of the Macros among them. */
static List *
macros_at(const MacroGraph *graph, const List *indexes)
{
	List *macros = NIL;
	ListCell *cell;

	foreach(cell, indexes)
		if (lfirst_int(cell) < graph->manifest->macro_count)
			macros = lappend(macros, &graph->manifest->macros[lfirst_int(cell)]);
	return macros;
}

List *
macros_named(const MacroGraph *graph, const List *mentions)
{
	return macros_at(graph, macros_mentioned(graph, mentions));
}

/* Numbers the keys of the macros, and leads from each number to the macros with that key. */
static Adjacency
group_macros(const Manifest *manifest, StrMap *numbers, Str (*key_of)(const Macro *))
{
	List *keys = NIL;
	List *indexes = NIL;

	for (int index = 0; index < manifest->macro_count; index++)
	{
		const Macro *macro = &manifest->macros[index];

		CHECK_FOR_INTERRUPTS();
		if (!is_callable_macro(macro))
			continue;
		keys = lappend_int(keys, strmap_add(numbers, key_of(macro), index));
		indexes = lappend_int(indexes, index);
	}
	return adjacency_build(manifest->macro_count, keys, indexes);
}

/*
 * Makes an edge from each macro to each that it mentions.  In dbt's own macros only a call
 * counts: they never pass a macro as a value, so one of their variables must not stand for a
 * project's macro of the same name.  What they look up by name is in lookups.c.
 */
static Adjacency
find_callees(const MacroGraph *graph)
{
	List *callers = NIL;
	List *callees = NIL;
	ListCell *cell;

	for (int caller = 0; caller < graph->vertex_count; caller++)
	{
		foreach(cell, graph->mentions[caller])
			if (!graph->is_builtin[caller] || is_call(lfirst(cell)))
				callees = append_macros(graph, callees, lfirst(cell));
		while (list_length(callers) < list_length(callees))
			callers = lappend_int(callers, caller);
	}
	return adjacency_build(graph->vertex_count, callers, callees);
}

MacroGraph *
macro_graph_build(const Manifest *manifest)
{
	MacroGraph *graph = palloc(sizeof(MacroGraph));
	ListCell *cell;

	graph->manifest = manifest;
	graph->vars = jinja_vars(manifest);
	graph->vertex_count = manifest->macro_count + list_length(graph->vars);
	graph->is_builtin = alloc_array(bool, graph->vertex_count);
	graph->mentions = alloc_array(List *, graph->vertex_count);
	foreach(cell, graph->vars)
	{
		const JinjaVar *var = lfirst(cell);

		graph->mentions[manifest->macro_count + foreach_current_index(cell)] =
			mentions_of_var(var->name, var->code, manifest->project_name);
	}
	for (int index = 0; index < manifest->macro_count; index++)
	{
		CHECK_FOR_INTERRUPTS();
		graph->is_builtin[index] = is_builtin_macro(manifest, &manifest->macros[index]);
		graph->mentions[index] = mentions_of_macro(&manifest->macros[index]);
	}

	graph->names = strmap_create(manifest->macro_count);
	graph->macros_by_name = group_macros(manifest, graph->names, macro_name);
	graph->packages = strmap_create(8);
	graph->macros_by_package = group_macros(manifest, graph->packages, macro_package);
	graph->packages_with_nodes = strmap_create(8);
	foreach_dbt_node(node, manifest, NK_WITH_BODY)
		strmap_add(graph->packages_with_nodes, node_str(node, FIELD_PACKAGE_NAME), 0);

	graph->callees = find_callees(graph);
	return graph;
}

const Adjacency *
macro_callees(const MacroGraph *graph)
{
	return &graph->callees;
}

static MacroSearch *
search_for_vertices(const MacroGraph *graph, const bool *is_wanted)
{
	MacroSearch *search = palloc0(sizeof(MacroSearch));

	search->graph = graph;
	search->reach = reach_build(&graph->callees, graph->vertex_count, is_wanted);
	return search;
}

MacroSearch *
search_for_macros(const MacroGraph *graph, const bool *is_wanted)
{
	bool *vertices = alloc_array(bool, graph->vertex_count);

	memcpy(vertices, is_wanted, sizeof(bool) * graph->manifest->macro_count);
	return search_for_vertices(graph, vertices);
}

MacroSearch *
search_for_mentions(const MacroGraph *graph, MentionTest test, const void *argument,
					SearchedMacros searched)
{
	bool *is_wanted = alloc_array(bool, graph->vertex_count);
	MacroSearch *search;
	ListCell *cell;

	for (int index = 0; index < graph->vertex_count; index++)
	{
		if (graph->is_builtin[index] && searched == WITHOUT_BUILTINS)
			continue;
		foreach(cell, graph->mentions[index])
		{
			CHECK_FOR_INTERRUPTS();
			is_wanted[index] = is_wanted[index] || test(lfirst(cell), argument);
		}
	}
	search = search_for_vertices(graph, is_wanted);
	search->test = test;
	search->argument = argument;
	return search;
}

bool
mention_hits(const MacroSearch *search, const Mention *mention)
{
	ListCell *cell;

	if (search->test && search->test(mention, search->argument))
		return true;
	foreach(cell, append_macros(search->graph, NIL, mention))
		if (leads_to_wanted(search->reach, lfirst_int(cell)))
			return true;
	return false;
}

bool
search_hits(const MacroSearch *search, const List *mentions)
{
	ListCell *cell;

	foreach(cell, mentions)
		if (mention_hits(search, lfirst(cell)))
			return true;
	return false;
}

List *
macros_found(const MacroSearch *search, const List *mentions)
{
	return macros_at(search->graph,
					 wanted_from(search->reach, macros_mentioned(search->graph, mentions)));
}

List *
mentions_found(const MacroSearch *search, const List *mentions)
{
	List *candidates = list_copy(mentions);
	List *found = NIL;
	ListCell *cell;

	Assert(search->test != NULL);
	foreach(cell, wanted_from(search->reach, macros_mentioned(search->graph, mentions)))
		candidates = list_concat(candidates, search->graph->mentions[lfirst_int(cell)]);
	foreach(cell, candidates)
	{
		CHECK_FOR_INTERRUPTS();
		if (search->test(lfirst(cell), search->argument))
			found = lappend(found, lfirst(cell));
	}
	return found;
}
