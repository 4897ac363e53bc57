/*
 * config.h
 *		Comparing the configs of two nodes, as the project spells them.
 */
#ifndef DBT_STATE_CONFIG_H
#define DBT_STATE_CONFIG_H

#include "state/pair.h"

extern void compare_configs(NodePair *pair);

/* Only database, schema and alias, which compare_configs leaves out. */
extern void compare_relation_configs(NodePair *pair);

/* The configs that dbt does not compare. */
extern void compare_uncounted_configs(NodePair *pair);

/* Tags, group and meta, wherever they were set. */
extern void compare_labels(NodePair *pair);

/* Is it a key that compare_configs or compare_relation_configs looks at? */
extern bool is_compared_config(NodeKind kind, Str key);

extern bool is_hook_key(Str key);

/* Turns "pre-hook" into "pre_hook" or back.  Any other key stays as it is. */
extern Str respell_hook(Str key, char separator);

/* Are two rendered values the same, once dbt's defaults are filled in? */
extern bool same_rendered_config(const NodePair *pair, Str key, Json prod, Json pr);

/* Null, or an array or object that holds nothing but such values. */
extern bool is_blank_value(Json value);
extern bool holds_jinja(Json value);

/* Does a macro that the pr node lists pass this argument to config()? */
extern bool is_set_by_macro(const NodePair *pair, Str argument);

/* dbt 2 leaves what a model's version sets out of its unrendered config. */
extern bool hides_versions_config(const NodePair *pair);

#endif
