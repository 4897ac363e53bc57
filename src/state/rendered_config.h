/*
 * rendered_config.h
 *		Comparing configs as they came out, less what differs only by target.
 */
#ifndef DBT_STATE_RENDERED_CONFIG_H
#define DBT_STATE_RENDERED_CONFIG_H

#include "state/pair.h"

/* The differences that some node's written config shows to come from the target. */
typedef struct TargetEffects TargetEffects;

/* Reads the other members of the facts. */
extern TargetEffects *target_effects_find(const ManifestPair *manifests,
										  const ProjectFacts *facts);

/* A rule's function. */
extern void compare_rendered_configs(NodePair *pair);

/* Did a config come out otherwise, and read a var, so that the target may not be the cause? */
extern bool var_may_have_changed_config(const NodePair *pair);

#endif
