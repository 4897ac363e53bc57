/*
 * calls.c
 *		The calls to macros that a manifest from dbt 2 leaves out.
 *
 * It lists none for a macro, and for a node none in a hook or into a package, so they are
 * read from the code.
 *  A name stands for every macro that has it, in any package and for any
 * adapter: that can select too much, but never too little.
 */
#include "postgres.h"

#include "artifact/calls.h"
#include "artifact/jinja.h"
#include "util/adjacency.h"

struct CallFinder
{
	StrMap *names;	  /* each to a number */
	Adjacency macros; /* from that number to the macros that answer to the name */
};

CallFinder *
call_finder_create(const Manifest *manifest)
{
	CallFinder *finder;
	List *numbers = NIL;
	List *indexes = NIL;

	if (!is_from_dbt2(manifest))
		return NULL;

	finder = palloc(sizeof(CallFinder));
	finder->names = strmap_create(manifest->macro_count);
	for (int i = 0; i < manifest->macro_count; i++)
	{
		Str name = macro_name(&manifest->macros[i]);
		int prefix = str_search(name, str_from("__"));

		CHECK_FOR_INTERRUPTS();
		numbers = lappend_int(numbers, strmap_add(finder->names, name, 2 * i));
		indexes = lappend_int(indexes, i);
		if (prefix > 0)
		{
			numbers = lappend_int(
				numbers, strmap_add(finder->names, str_rest(name, prefix + 2), 2 * i + 1));
			indexes = lappend_int(indexes, i);
		}
	}
	finder->macros = adjacency_build(2 * manifest->macro_count, numbers, indexes);
	return finder;
}

List *
find_calls(const CallFinder *finder, Str code)
{
	List *indexes = NIL;
	ListCell *cell;

	foreach(cell, finder ? called_names(code) : NIL)
	{
		int number = strmap_get(finder->names, *(Str *) lfirst(cell));

		CHECK_FOR_INTERRUPTS();
		if (number != NOT_FOUND)
			foreach_neighbor(index, &finder->macros, number)
				indexes = lappend_int(indexes, *index);
	}
	return indexes;
}

List *
find_calls_of_node(const CallFinder *finder, const DbtNode *node)
{
	List *indexes = find_calls(finder, node_str(node, FIELD_RAW_CODE));
	ListCell *cell;

	foreach(cell, finder ? node_hooks(node) : NIL)
		indexes = list_concat(indexes, find_calls(finder, str_from(lfirst(cell))));
	return indexes;
}
