/*
 * columns.h
 *		Comparing the columns and descriptions that two versions of a node declare.
 */
#ifndef DBT_STATE_STATE_COLUMNS_H
#define DBT_STATE_STATE_COLUMNS_H

#include "state/pair.h"

/* Notes the columns that came or went, and those members of the others that differ. */
extern void compare_column_members(NodePair *pair, Choices members);

/* Rules' functions. */
extern void compare_columns(NodePair *pair);
extern void compare_persisted_descriptions(NodePair *pair);
extern void compare_properties_read(NodePair *pair);

#endif
