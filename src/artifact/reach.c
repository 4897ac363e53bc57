/*
 * reach.c
 *		Which of some wanted vertices of a graph can be reached from others.
 *
 * Tarjan's algorithm folds each cycle into one component, and finishes a component only after
 * all that it leads to.  Each then gets shortcuts, which pass over the components that hold
 * nothing wanted.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "artifact/reach.h"
#include "util/alloc.h"
#include "util/strmap.h"

/* A component with more shortcuts is not passed over, or copying them would be quadratic. */
#define MAX_COPIED_SHORTCUTS 16

#define UNFINISHED (-1)

typedef struct Component
{
	List *wanted;	 /* its own vertices */
	List *shortcuts; /* to other components, each of which leads to something wanted */
} Component;

struct Reach
{
	int *component_of;	   /* by vertex */
	Component *components; /* by the number of one of its vertices */
};

/* The depth-first search, whose stack is a list since a chain of macros may be long. */
typedef struct ReachSearch
{
	Reach *reach;
	const Adjacency *graph;
	const bool *is_wanted;
	int visit_count;

	/* By vertex. */
	int *visit_number;		/* from 1 */
	int *lowest;			/* the earliest unfinished visit that it leads to */
	int *next_edge;			/* a position among the graph's targets */
	int *shortcut_taken_by; /* 1 more than the last component that got a shortcut to this one */

	List *path;		  /* from the start to the current vertex */
	List *unfinished; /* the visited vertices that have no component yet */
} ReachSearch;

/* Both numbers are components.  A shortcut that is there already is not added again. */
static void
add_shortcut(ReachSearch *walk, int from, int to)
{
	Component *component = &walk->reach->components[from];

	if (walk->shortcut_taken_by[to] == from + 1)
		return;
	walk->shortcut_taken_by[to] = from + 1;
	component->shortcuts = lappend_int(component->shortcuts, to);
}

/*
 * Gives a component what an edge to a finished one leads to: a shortcut to that one, or copies
 * of its shortcuts if it can be passed over.
 */
static void
follow_edge(ReachSearch *walk, int from, int to)
{
	const Component *next = &walk->reach->components[to];
	ListCell *cell;

	if (next->wanted != NIL || list_length(next->shortcuts) > MAX_COPIED_SHORTCUTS)
		add_shortcut(walk, from, to);
	else
		foreach(cell, next->shortcuts)
			add_shortcut(walk, from, lfirst_int(cell));
}

/* The root and all unfinished vertices that were visited after it form one component. */
static void
finish_component(ReachSearch *walk, int root)
{
	Reach *reach = walk->reach;
	int vertex;

	do
	{
		vertex = llast_int(walk->unfinished);
		walk->unfinished = list_delete_last(walk->unfinished);
		reach->component_of[vertex] = root;
		if (walk->is_wanted[vertex])
			reach->components[root].wanted =
				lappend_int(reach->components[root].wanted, vertex);
		foreach_neighbor(neighbor, walk->graph, vertex)
		{
			int next = reach->component_of[*neighbor];

			CHECK_FOR_INTERRUPTS();
			if (next != UNFINISHED && next != root)
				follow_edge(walk, root, next);
		}
	} while (vertex != root);
}

/* Steps to a vertex that the walk has not seen. */
static void
visit(ReachSearch *walk, int vertex)
{
	walk->visit_number[vertex] = walk->lowest[vertex] = ++walk->visit_count;
	walk->next_edge[vertex] = walk->graph->starts[vertex];
	walk->reach->component_of[vertex] = UNFINISHED;
	walk->path = lappend_int(walk->path, vertex);
	walk->unfinished = lappend_int(walk->unfinished, vertex);
}

/* Finishes the component of each new vertex that the start leads to. */
static void
walk_from(ReachSearch *walk, int start)
{
	visit(walk, start);
	while (walk->path != NIL)
	{
		int vertex = llast_int(walk->path);
		int neighbor;

		CHECK_FOR_INTERRUPTS();
		if (walk->next_edge[vertex] == walk->graph->starts[vertex + 1])
		{
			walk->path = list_delete_last(walk->path);
			if (walk->lowest[vertex] == walk->visit_number[vertex])
				finish_component(walk, vertex);
			continue;
		}

		/* An edge to a new vertex is looked at again when the walk comes back. */
		neighbor = walk->graph->targets[walk->next_edge[vertex]];
		if (walk->visit_number[neighbor] == 0)
		{
			visit(walk, neighbor);
			continue;
		}
		if (walk->reach->component_of[neighbor] == UNFINISHED)
			walk->lowest[vertex] = Min(walk->lowest[vertex], walk->lowest[neighbor]);
		walk->next_edge[vertex]++;
	}
	Assert(walk->unfinished == NIL);
}

Reach *
reach_build(const Adjacency *graph, int vertex_count, const bool *is_wanted)
{
	Reach *reach = palloc(sizeof(Reach));
	ReachSearch walk = {
		.reach = reach,
		.graph = graph,
		.is_wanted = is_wanted,
		.visit_number = alloc_array(int, vertex_count),
		.lowest = alloc_array(int, vertex_count),
		.next_edge = alloc_array(int, vertex_count),
		.shortcut_taken_by = alloc_array(int, vertex_count),
	};

	reach->component_of = alloc_array(int, vertex_count);
	reach->components = alloc_array(Component, vertex_count);
	for (int vertex = 0; vertex < vertex_count; vertex++)
		if (walk.visit_number[vertex] == 0)
			walk_from(&walk, vertex);

	pfree(walk.visit_number);
	pfree(walk.lowest);
	pfree(walk.next_edge);
	pfree(walk.shortcut_taken_by);
	return reach;
}

bool
leads_to_wanted(const Reach *reach, int vertex)
{
	const Component *component = &reach->components[reach->component_of[vertex]];

	return component->wanted != NIL || component->shortcuts != NIL;
}

List *
wanted_from(const Reach *reach, const List *vertices)
{
	List *pending = NIL;
	List *wanted = NIL;
	StrMap *seen;
	ListCell *cell;

	foreach(cell, vertices)
		if (leads_to_wanted(reach, lfirst_int(cell)))
			pending = lappend_int(pending, reach->component_of[lfirst_int(cell)]);
	if (pending == NIL)
		return NIL;

	/* A set, since clearing a flag for each component would cost as much as the whole graph. */
	seen = strmap_create(MAX_COPIED_SHORTCUTS);
	for (int step = 0; pending != NIL; step++)
	{
		int number = llast_int(pending);
		Str key = {(const char *) &reach->component_of[number], sizeof(int)};

		CHECK_FOR_INTERRUPTS();
		Assert(reach->component_of[number] == number);
		pending = list_delete_last(pending);
		if (strmap_add(seen, key, step) != step)
			continue;
		wanted = list_concat(wanted, reach->components[number].wanted);
		pending = list_concat(pending, reach->components[number].shortcuts);
	}
	return wanted;
}
