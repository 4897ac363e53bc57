/*
 * indirect.h
 *		Indirect selection: the tests that come along with selected nodes.
 */
#ifndef DBT_STATE_INDIRECT_H
#define DBT_STATE_INDIRECT_H

#include "select/graph.h"
#include "select/selector.h"

/* After a term: adds the tests of the set's nodes, as selected or as pending. */
extern void add_tests(const Graph *graph, NodeSet set, IndirectMode mode);

/* After a union or an intersection: selects the pending tests that no longer wait. */
extern void settle_tests(const Graph *graph, NodeSet set, IndirectMode mode);

#endif
