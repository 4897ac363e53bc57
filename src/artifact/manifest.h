/*
 * manifest.h
 *		A manifest.json, with its nodes and macros numbered.
 */
#ifndef DBT_STATE_MANIFEST_H
#define DBT_STATE_MANIFEST_H

#include "nodes/pg_list.h"

#include "artifact/node.h"
#include "util/strmap.h"

typedef struct Macro
{
	Identity identity;
	Json json;
	Str code;  /* its macro_sql, from "{% macro" on */
	int index; /* among the manifest's macros */
} Macro;

typedef struct Manifest
{
	Artifact artifact;
	Str project_name; /* empty before dbt 1.6 */
	Str adapter_type;
	List *adapter_prefixes; /* as C strings, in the order of dispatch: "default" is last */

	DbtNode *nodes; /* of all collections but "disabled"; some may still not be enabled */
	int node_count;
	StrMap *node_indexes; /* from a unique_id to an index */

	Macro *macros;
	int macro_count;
	StrMap *macro_indexes; /* likewise */
} Manifest;

/*
 * Declares "node", and visits the enabled nodes of these kinds in the order of their indexes.
 */
#define foreach_dbt_node(node, manifest, node_kinds) \
	for (const DbtNode *node = manifest_next_node(manifest, NULL, node_kinds); node; \
		 node = manifest_next_node(manifest, node, node_kinds))

/*
 * Raises as artifact_open does, and for a node or macro of the wrong shape.  A node of an
 * unknown resource_type is left out, with a warning.  The document must outlive the result,
 * which points into it.
 */
extern Manifest *manifest_read(const char *argument, const Jsonb *document);

/* These look up a unique_id, and return NULL if there is none.  A node may not be enabled. */
extern const DbtNode *manifest_node(const Manifest *manifest, Str id);
extern const Macro *manifest_macro(const Manifest *manifest, Str id);

/*
 * The same, for the counterpart of a node or macro of another manifest.  These are faster,
 * since it usually has the same index.
 */
extern const DbtNode *same_node_in(const Manifest *manifest, const DbtNode *node);
extern const Macro *same_macro_in(const Manifest *manifest, const Macro *macro);

/* A top-level object, such as "selectors".  Missing if the manifest has none. */
extern Json manifest_collection(const Manifest *manifest, const char *name);

/* Lists the models in "disabled" as DbtNodes, whose index means nothing. */
extern List *manifest_disabled_models(const Manifest *manifest);

/*
 * Lists the project's own files that the manifest names, as pointers to Str.  The list has
 * repeats and empty paths.
 */
extern List *manifest_project_files(const Manifest *manifest);

/* Takes the package off a patch_path: "shop://models/a.yml" gives "models/a.yml". */
extern Str patch_file(Str patch_path);

/* Lists the enabled nodes of these kinds, sorted by unique_id. */
extern List *nodes_by_id(const Manifest *manifest, NodeKinds kinds);

/* Sorts a list of DbtNodes or Macros by unique_id, in place, and returns it. */
extern List *sort_by_id(List *resources);

/* Its depends_on.macros: an array of unique_ids, unless it is not set. */
extern Json macro_callee_ids(const Macro *macro);

/* These are the parts of its unique_id, "macro.PACKAGE.NAME". */
extern Str macro_package(const Macro *macro);
extern Str macro_name(const Macro *macro);

/* Is it a real macro?  dbt 2 lists each snapshot among the macros too. */
extern bool is_callable_macro(const Macro *macro);

/* Is it one of dbt's own, or its adapter's? */
extern bool is_builtin_macro(const Manifest *manifest, const Macro *macro);

/* The code of the macro with this unique_id, as a JSON string.  Missing if there is none. */
extern Json macro_source(const Manifest *manifest, Str id);

static inline bool
is_from_dbt2(const Manifest *manifest)
{
	return manifest->artifact.release >= DBT_RELEASE(2, 0, 0);
}

/* The step of foreach_dbt_node.  It starts from NULL, and ends with NULL. */
static inline const DbtNode *
manifest_next_node(const Manifest *manifest, const DbtNode *previous, NodeKinds kinds)
{
	for (int index = previous ? previous->index + 1 : 0; index < manifest->node_count; index++)
	{
		const DbtNode *node = &manifest->nodes[index];

		CHECK_FOR_INTERRUPTS();
		if (node->enabled && (node->kind & kinds))
			return node;
	}
	return NULL;
}

#endif
