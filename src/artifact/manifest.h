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
	Str code;
	int index; /* among the manifest's macros */
} Macro;

typedef struct Manifest
{
	Artifact artifact;
	Str project_name; /* empty before dbt 1.6 */
	Str adapter_type;
	List *adapter_prefixes; /* as C strings, in the order of dispatch: "default" is last */

	DbtNode *nodes;
	int node_count;
	StrMap *node_indexes;

	Macro *macros;
	int macro_count;
	StrMap *macro_indexes;
} Manifest;

/* Skips the nodes that are disabled, as dbt's graph does. */
#define foreach_dbt_node(node, manifest, node_kinds) \
	for (const DbtNode *node = manifest_next_node(manifest, NULL, node_kinds); node; \
		 node = manifest_next_node(manifest, node, node_kinds))

/* The document must outlive the result, which points into it. */
extern Manifest *manifest_read(const char *argument, const Jsonb *document);

/* These return NULL if there is none. */
extern const DbtNode *manifest_node(const Manifest *manifest, Str id);
extern const Macro *manifest_macro(const Manifest *manifest, Str id);

/* The same for the id of a node or macro of another manifest, and faster where they agree. */
extern const DbtNode *same_node_in(const Manifest *manifest, const DbtNode *node);
extern const Macro *same_macro_in(const Manifest *manifest, const Macro *macro);

/* A top-level object, such as "selectors".  Missing if the manifest has none. */
extern Json manifest_collection(const Manifest *manifest, const char *name);

/* The models in the "disabled" collection, as DbtNodes. */
extern List *manifest_disabled_models(const Manifest *manifest);

/* The project's own files that the manifest names, as pointers to Str. */
extern List *manifest_project_files(const Manifest *manifest);

/* The YAML file that describes a node or macro, relative to its package.  May be empty. */
extern Str patch_file(Str patch_path);

/* The enabled nodes of these kinds. */
extern List *nodes_by_id(const Manifest *manifest, NodeKinds kinds);

/* Sorts DbtNodes or Macros in place, and returns the list. */
extern List *sort_by_id(List *resources);

extern Json macro_callee_ids(const Macro *macro);
extern Str macro_package(const Macro *macro);
extern Str macro_name(const Macro *macro);

/* dbt 2 lists each snapshot among the macros too. */
extern bool is_callable_macro(const Macro *macro);

/* Is it one of dbt's own, or its adapter's? */
extern bool is_builtin_macro(const Manifest *manifest, const Macro *macro);

/* Missing if the manifest has no such macro. */
extern Json macro_source(const Manifest *manifest, Str id);

static inline bool
is_from_dbt2(const Manifest *manifest)
{
	return manifest->artifact.release >= DBT_RELEASE(2, 0, 0);
}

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
