/*
 * renderings.h
 *		The SQL that dbt rendered for a node, on a first run and on a later one.
 */
#ifndef DBT_STATE_RENDERINGS_H
#define DBT_STATE_RENDERINGS_H

#include "artifact/manifest.h"

/* What a node runs.  Each text is empty if the manifest has none. */
typedef struct Renderings
{
	Str first; /* when it is built from nothing */
	Str later; /* when its relation exists, if that is other SQL */
} Renderings;

/* The first of those. */
extern Str compiled_sql(const DbtNode *node);

extern Renderings renderings_of(const Manifest *manifest, const DbtNode *node);

static inline bool
renderings_equal(Renderings a, Renderings b)
{
	return str_equal(a.first, b.first) && str_equal(a.later, b.later);
}

/* Did pg_dbt_state compile both as one target, each for a first run and for a later one? */
extern bool are_rendered_alike(const Manifest *prod, const Manifest *pr);

/* Did it have to leave this node out, because its compile failed? */
extern bool is_unrendered(const Manifest *manifest, const DbtNode *node);

/* Did that compile fail because it tried to write? */
extern bool writes_while_it_compiles(const Manifest *manifest, const DbtNode *node);

/* As dbt writes it in SQL.  It is empty if the node has none, or is NULL. */
extern Str relation_name_of(const DbtNode *node);

/* The DbtNodes of the node itself, its parents, and those of each ephemeral model in it. */
extern List *nodes_named_in_sql(const Manifest *manifest, const DbtNode *node);

/* Takes SQL of a node of "from", and gives those, except sources, their names in "to". */
extern Str with_relations_of(const Manifest *to, const Manifest *from, const DbtNode *node,
							 Str sql);

/*
 * The member "built" of a manifest that was rendered as production: the same project on the
 * target that CI built it on.  NULL if there is none.
 */
extern const Manifest *read_built_manifest(const Manifest *pr);

#endif
