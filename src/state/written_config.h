/*
 * written_config.h
 *		Comparing the configs of two nodes, as the project spells them.
 */
#ifndef DBT_STATE_STATE_WRITTEN_CONFIG_H
#define DBT_STATE_STATE_WRITTEN_CONFIG_H

#include "state/node_pair.h"

/* The configs that state:modified.configs compares. */
extern void compare_configs(NodePair *pair);

/* Only database, schema and alias, which compare_configs leaves out. */
extern void compare_relation_configs(NodePair *pair);

/* The configs that dbt does not compare. */
extern void compare_uncounted_configs(NodePair *pair);

/* Tags, group and meta, wherever they were set. */
extern void compare_labels(NodePair *pair);

/* Is it a key that compare_configs or compare_relation_configs looks at? */
extern bool is_compared_config(NodeKind kind, Str key);

/* Takes either spelling. */
extern bool is_hook_key(Str key);

/*
 * A hook is "pre-hook" in the rendered config, "pre_hook" as an argument of config(), and
 * either in the unrendered config.  These give the first and the second spelling.  Any other
 * key stays as it is.
 */
extern Str as_config_key(Str key);
extern Str as_argument_name(Str key);

/* Are two rendered values the same, once dbt's defaults are filled in? */
extern bool same_rendered_config(const NodePair *pair, Str key, Json prod, Json pr);

/* Is it missing, null, an empty array, or an object that holds only such values? */
extern bool is_blank_value(Json value);

/* Does a macro that the pr node lists pass this argument to config()? */
extern bool is_set_by_macro(const NodePair *pair, Str argument);

/*
 * Is this a versioned model in a manifest of dbt 2, which leaves what the version sets out of
 * the unrendered config?
 */
extern bool hides_versions_config(const NodePair *pair);

#endif
