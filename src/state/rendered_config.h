/*
 * rendered_config.h
 *		Comparing configs as they came out, less what differs only by target.
 */
#ifndef DBT_STATE_RENDERED_CONFIG_H
#define DBT_STATE_RENDERED_CONFIG_H

#include "state/pair.h"

/* The differences that some node's written config shows to come from the target. */
typedef struct TargetEffects TargetEffects;

/* Every other member of the facts must be set. */
extern TargetEffects *target_effects_find(const ManifestPair *manifests,
										  const ProjectFacts *facts);

/* A rule's function. */
extern void compare_rendered_configs(NodePair *pair);

/* Did a config come out otherwise, and read a var, so that the target may not be the cause? */
extern bool var_may_have_changed_config(const NodePair *pair);

/*
 * The version of the node whose materialization production will use.  That is pr's, unless the
 * target chooses it, as for a model that is incremental in production and a view in CI.
 */
extern const DbtNode *node_as_prod_builds_it(const NodePair *pair);

/* The Mentions of what dbt looks up to build the node, in CI or in production. */
extern List *mentions_of_all_machinery(const NodePair *pair);

#endif
