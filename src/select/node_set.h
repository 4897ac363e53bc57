/*
 * node_set.h
 *		A set of nodes that remembers how each one came into it.
 */
#ifndef DBT_STATE_NODE_SET_H
#define DBT_STATE_NODE_SET_H

#include "artifact/manifest.h"

/* In rising order, so that a union takes the greater and an intersection the lesser. */
typedef enum Membership
{
	NOT_SELECTED,
	PENDING_TEST, /* has a selected parent, and waits for the others */
	SELECTED
} Membership;

typedef enum SelectedAs
{
	AS_MATCH,
	AS_DOWNSTREAM,
	AS_UPSTREAM,
	AS_TEST
} SelectedAs;

/* Whether a node is in a set, and how it came there. */
typedef struct Mark
{
	uint8 membership;  /* a Membership */
	uint8 selected_as; /* a SelectedAs */
	int via;		   /* the index of the matched node, which for a match is its own */
	int depth;		   /* in edges from there */
} Mark;

typedef struct NodeSet
{
	int size;
	Mark *marks; /* by node index */
} NodeSet;

/* An empty set with room for each node of the manifest. */
extern NodeSet node_set_create(const Manifest *manifest);

/* A pending test does not count here, nor for node_set_has. */
extern bool node_set_is_empty(NodeSet set);

/* Gives the node this mark, unless it has a higher membership or a nearer match already. */
extern void node_set_add(NodeSet set, int index, Mark mark);

/* These change the first set. */
extern void node_set_unite(NodeSet set, NodeSet other);
extern void node_set_intersect(NodeSet set, NodeSet other);
extern void node_set_subtract(NodeSet set, NodeSet other);

static inline bool
node_set_has(NodeSet set, int index)
{
	return set.marks[index].membership == SELECTED;
}

/* The mark of a node that is one edge beyond a marked one. */
static inline Mark
mark_beyond(Mark from, Membership membership, SelectedAs selected_as)
{
	return (Mark) {membership, selected_as, from.via, from.depth + 1};
}

#endif
