/*
 * config.h
 *		Comparing the configs of two nodes, as the project spells them.
 */
#ifndef DBT_STATE_CONFIG_H
#define DBT_STATE_CONFIG_H

#include "state/rules.h"

extern void compare_configs(NodePair *pair);

/* Only database, schema and alias, which compare_configs leaves out. */
extern void compare_relation_configs(NodePair *pair);

#endif
