/*
 * node_set.c
 *		A set of nodes that remembers how each one came into it.
 */
#include "postgres.h"

#include "select/node_set.h"
#include "util/alloc.h"

NodeSet
node_set_create(const Manifest *manifest)
{
	return (NodeSet){manifest->node_count, alloc_array(Mark, manifest->node_count)};
}

bool
node_set_is_empty(NodeSet set)
{
	for (int i = 0; i < set.size; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (node_set_has(set, i))
			return false;
	}
	return true;
}

/* A total order, so that the order of a union's terms makes no difference. */
static bool
is_better(Mark a, Mark b)
{
	if (a.membership != b.membership)
		return a.membership > b.membership;
	if (a.depth != b.depth)
		return a.depth < b.depth;
	if (a.selected_as != b.selected_as)
		return a.selected_as < b.selected_as;
	return a.via < b.via;
}

void
node_set_add(NodeSet set, int index, Mark mark)
{
	if (is_better(mark, set.marks[index]))
		set.marks[index] = mark;
}

void
node_set_unite(NodeSet set, NodeSet other)
{
	Assert(set.size == other.size);
	for (int i = 0; i < set.size; i++)
	{
		CHECK_FOR_INTERRUPTS();
		node_set_add(set, i, other.marks[i]);
	}
}

/*
 * The farther mark is the one that explains: in state:modified+,tag:daily every
 * row has the tag, and the question is what it lies downstream of.
 */
void
node_set_intersect(NodeSet set, NodeSet other)
{
	Assert(set.size == other.size);
	for (int i = 0; i < set.size; i++)
	{
		Membership membership = Min(set.marks[i].membership, other.marks[i].membership);

		CHECK_FOR_INTERRUPTS();
		if (other.marks[i].depth > set.marks[i].depth)
			set.marks[i] = other.marks[i];
		set.marks[i].membership = membership;
	}
}

/* A pending test does not take out a selected one. */
void
node_set_subtract(NodeSet set, NodeSet other)
{
	Assert(set.size == other.size);
	for (int i = 0; i < set.size; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (other.marks[i].membership >= set.marks[i].membership)
			set.marks[i].membership = NOT_SELECTED;
	}
}
