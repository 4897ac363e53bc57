/*
 * rendered_config.h
 *		Comparing configs as they came out, and what a change to each can do.
 */
#ifndef DBT_STATE_RENDERED_CONFIG_H
#define DBT_STATE_RENDERED_CONFIG_H

#include "state/node_pair.h"

/* What a change to a config can do, from the least to the most. */
typedef enum ConfigEffect
{
	CONFIG_IS_LABEL,	 /* nothing to the data, and it needs no build */
	CONFIG_SHAPES_BUILD, /* it can fail the build, or put it elsewhere, and changes no value */
	CONFIG_CHANGES_DATA, /* in a way that a first build shows */
	CONFIG_STEERS_LATER_RUNS /* in a way that it does not */
} ConfigEffect;

/* Takes two versions of a node, and a key as the rendered config spells it. */
extern ConfigEffect effect_of_config(const DbtNode *before, const DbtNode *after, Str key);

/* Does the config have one value in both versions, but for the names of their relations? */
extern bool config_comes_out_alike(const NodePair *pair, Str key);

/* The key of the config that a Difference lies in: "grants" for "config.grants.select". */
extern Str config_key_of(const Difference *difference);

/* A rule's function. */
extern void compare_rendered_configs(NodePair *pair);

#endif
