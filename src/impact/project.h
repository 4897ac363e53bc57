/*
 * project.h
 *		The nodes of one manifest, each analysed after those that it reads.
 *
 * Private to this folder.
 */
#ifndef DBT_STATE_PROJECT_H
#define DBT_STATE_PROJECT_H

#include "analysis/analysis.h"
#include "artifact/renderings.h"
#include "impact/lineage.h"
#include "impact/traits.h"
#include "state/state.h"
#include "warehouse/location.h"
#include "warehouse/types.h"

/* The kinds of node whose compiled code is a SELECT. */
#define NK_WITH_SELECT (NK_MODEL | NK_SNAPSHOT | NK_DATA_TEST | NK_ANALYSIS)

/* A node as one side has it.  It names others by id, so that both sides can share it. */
typedef struct NodeVersion
{
	const Shape *shape;		/* as its readers see it; NULL if it was not analysed */
	const Failure *failure; /* set if there is no shape */
	Fingerprint contents;	/* of the whole shape */
	NodeLineage lineage;
	NodeTraits traits;

	/* Of all that a later run does beyond a first one.  NO_FINGERPRINT if it runs the same SQL.
	 */
	Fingerprint later_runs;

	/* What the analysis found.  See Statement and Analysis. */
	bool has_sql;
	bool fails_to_parse;
	bool ends_in_semicolon;
	bool depends_on_order;
	bool calls_user_function;

	/*
	 * Would a build see the columns that the analysis did, in all that the node reads and in
	 * the node itself?  Only then can a failure be called a breakage.
	 */
	bool has_sure_inputs;
	bool has_sure_columns;
	bool is_as_built; /* only its relation vouches for its columns, so any effect undoes that */

	/*
	 * jsonb loses the order of a contract's columns, so that of a table which is not built yet
	 * is a guess.  A star passes the guess on, and SQL that goes by position relies on it.
	 */
	bool has_guessed_order;
	bool relies_on_guessed_order;
} NodeVersion;

typedef enum VersionState
{
	VERSION_UNVISITED,
	VERSION_WAITING, /* for what it reads */
	VERSION_DONE
} VersionState;

/*
 * Either sets the node's version and returns NULL, or returns an unvisited node that must be
 * finished first.  It runs in the scratch context.
 */
typedef const DbtNode *(*NodeFinisher)(Project *project, const DbtNode *node);

struct Project
{
	const Manifest *manifest;
	Json schema_map;
	MacroFacts macros;
	MemoryContext context; /* holds the versions */
	MemoryContext scratch; /* reset after each node */

	/* By the index of a node. */
	VersionState *version_states;
	NodeVersion **versions;
	Location **locations; /* NULL for a node that has no relation */

	struct NameIndex *names; /* see names.c */
	TypeMatcher *types;		 /* for contracts */

	/* Only in a comparison: both of its sides, of which this is one. */
	Project *prod;
	Project *pr;
	ManifestPair *manifests;

	NodeFinisher finish;
	void *finish_argument;
};

/* project.c */

/* It analyses nothing yet, and is no side of a comparison until the caller makes it one. */
extern Project *project_create(const Manifest *manifest, Json schema_map, MacroFacts macros);

/*
 * Pins the settings that prod was built under, and those of an analysis.  restore_settings
 * takes the result.
 */
extern int pin_project_settings(const Project *project);

/*
 * Finishes the node and all that it reads, without recursion.  Never NULL.  Unless the node is
 * done, the project's settings must be pinned.
 */
extern const NodeVersion *node_version(Project *project, const DbtNode *node);

/* Makes each node unvisited again.  The old versions stay allocated. */
extern void project_forget_versions(Project *project);

/* The node of the same id on that side, or NULL.  The side may be NULL too. */
extern const DbtNode *node_on_side(const Project *side, const DbtNode *node);

/* Where that side puts the node's relation or function.  NULL if it has none. */
extern const Location *location_on_side(const Project *side, const DbtNode *node);

/* The enabled nodes that it declares as parents, as the project has them. */
extern List *declared_parents(const Project *project, const DbtNode *node);

/* The traits of a node of the project. */
extern NodeTraits traits_in(const Project *project, const DbtNode *node);

/* For a node that has a hidden branch: what it may branch on, and where. */
extern const char *describe_hidden_branch(const Project *project, const DbtNode *node);

/* version.c */

/*
 * Analyses these renderings of the node, against the project's versions of what it reads.
 * Returns NULL and sets *unvisited if one of those must be finished first.
 */
extern NodeVersion *analyze_node(Project *project, const DbtNode *node, Renderings sql,
								 const DbtNode **unvisited);

/* lineage.c */

/* Sets the lineage's columns and all their sources, which it allocates in that context. */
extern void record_lineage(NodeLineage *lineage, const Statement *statement,
						   const Analysis *analysis, const Shape *shape, MemoryContext context);

/* Adds what only a later run reads, given the lineage of that run.  It allocates likewise. */
extern void record_later_reads(NodeLineage *lineage, const NodeLineage *later, Str own_id,
							   MemoryContext context);

/* Sets only its columns, with no sources, in the current memory context. */
extern void record_columns(NodeLineage *lineage, const Shape *shape);

#endif
