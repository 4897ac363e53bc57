/*
 * properties.h
 *		The properties that dbt passes over, for a node whose own Jinja reads them.
 */
#ifndef DBT_STATE_PROPERTIES_H
#define DBT_STATE_PROPERTIES_H

#include "state/pair.h"

/* A rule's function. */
extern void compare_properties_read(NodePair *pair);

#endif
