/*
 * readers.c
 *		Which selected nodes read what a build does not make.
 *
 * Walking up from each reader through the ephemeral models would be quadratic on a long chain
 * with many readers, and giving each ephemeral model the list of all that it reads would be
 * quadratic on a long chain with many inputs.  So each gets a list, in the order of the graph,
 * into which a parent's list is copied only while that is short.  A parent with a long list
 * stands in for it, and is opened when a reader gets there.
 */
#include "postgres.h"

#include "deferral/readers.h"
#include "util/alloc.h"
#include "util/topological_order.h"

/* An ephemeral model with a longer list than this stands in for its list. */
#define MAX_COPIED_INPUTS 32

typedef struct ReaderSearch
{
	const Graph *graph;
	const bool *is_input;
	List **inlined; /* by node: an ephemeral model's inputs and stand-ins, as node indexes */

	/* A node is in the list that is being made if its mark is the current one. */
	int *marks;
	int current_mark;
} ReaderSearch;

static List *
append_once(ReaderSearch *search, List *indexes, int index)
{
	CHECK_FOR_INTERRUPTS();
	if (search->marks[index] == search->current_mark)
		return indexes;
	search->marks[index] = search->current_mark;
	return lappend_int(indexes, index);
}

/* Appends the list of an ephemeral model.  Any other node has none. */
static List *
append_inlined(ReaderSearch *search, List *indexes, int ephemeral)
{
	ListCell *cell;

	foreach(cell, search->inlined[ephemeral])
		indexes = append_once(search, indexes, lfirst_int(cell));
	return indexes;
}

/* Appends what the child reads: its parents that are inputs, and its ephemeral ones' lists. */
static List *
append_parents(ReaderSearch *search, List *indexes, int child)
{
	foreach_neighbor(parent, &search->graph->parents, child)
	{
		if (search->is_input[*parent] ||
			list_length(search->inlined[*parent]) > MAX_COPIED_INPUTS)
			indexes = append_once(search, indexes, *parent);
		else
			indexes = append_inlined(search, indexes, *parent);
	}
	return indexes;
}

/* Makes the list of each ephemeral model, parents first. */
static void
list_inlined_inputs(ReaderSearch *search)
{
	const Manifest *manifest = search->graph->manifest;
	const int *order = topological_order(&search->graph->children, manifest->node_count);

	for (int i = 0; i < manifest->node_count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!node_is_ephemeral(&manifest->nodes[order[i]]))
			continue;
		search->current_mark++;
		search->inlined[order[i]] = append_parents(search, NIL, order[i]);
	}
}

/* The indexes of the inputs that a node reads, and of the stand-ins that were opened. */
static List *
inputs_of(ReaderSearch *search, const DbtNode *reader)
{
	List *indexes = NIL;

	search->current_mark++;
	if (reader->kind != NK_UNIT_TEST)
		indexes = append_parents(search, indexes, reader->index);
	else
	{
		/* A unit test runs its model's SQL, and takes the columns of that model's inputs. */
		foreach_neighbor(model, &search->graph->parents, reader->index)
			indexes = append_parents(search, indexes, *model);
	}
	for (int i = 0; i < list_length(indexes); i++)
		indexes = append_inlined(search, indexes, list_nth_int(indexes, i));
	return indexes;
}

List **
find_readers(const Selection *selection, const bool *is_input)
{
	int node_count = selection->graph.manifest->node_count;
	ReaderSearch search = {.graph = &selection->graph,
						   .is_input = is_input,
						   .inlined = alloc_array(List *, node_count),
						   .marks = alloc_array(int, node_count)};
	List **readers = alloc_array(List *, node_count);
	ListCell *cell;

	list_inlined_inputs(&search);
	foreach(cell, selection->nodes)
	{
		const DbtNode *reader = lfirst(cell);
		char *id;
		List *inputs;
		ListCell *input;

		CHECK_FOR_INTERRUPTS();
		if (!(reader->kind & (NK_WITH_BODY | NK_UNIT_TEST)))
			continue;
		id = str_to_cstring(reader->identity.unique_id);
		inputs = inputs_of(&search, reader);
		foreach(input, inputs)
			if (is_input[lfirst_int(input)])
				readers[lfirst_int(input)] = lappend(readers[lfirst_int(input)], id);
		list_free(inputs);
	}
	return readers;
}
