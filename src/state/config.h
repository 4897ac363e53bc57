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

/* The configs that dbt does not compare. */
extern void compare_uncounted_configs(NodePair *pair);

/* Tags, group and meta, wherever they were set. */
extern void compare_labels(NodePair *pair);

#endif
