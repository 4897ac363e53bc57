/*
 * body.h
 *		Comparing what a node is made of: its code, its file or its fixtures.
 */
#ifndef DBT_STATE_BODY_H
#define DBT_STATE_BODY_H

#include "state/rules.h"

/* Rules' functions. */
extern void compare_code(NodePair *pair);
extern void compare_file_checksum(NodePair *pair);
extern void compare_unit_tests(NodePair *pair);

extern bool code_differs(const NodePair *pair);
extern bool is_too_large_to_checksum(const DbtNode *seed);

#endif
