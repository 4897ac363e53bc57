/*
 * body.h
 *		Comparing what a node is made of: its code, its file or its fixtures.
 */
#ifndef DBT_STATE_BODY_H
#define DBT_STATE_BODY_H

#include "state/pair.h"

/* Rules' functions. */
extern void compare_code(NodePair *pair);
extern void compare_file_checksum(NodePair *pair);
extern void compare_unit_tests(NodePair *pair);

/* Does dbt take the node's code for changed?  False for a kind of node that has none. */
extern bool code_differs(const NodePair *pair);

#endif
