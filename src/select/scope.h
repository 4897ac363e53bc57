/*
 * scope.h
 *		Everything that a selection is evaluated against.
 */
#ifndef DBT_STATE_SCOPE_H
#define DBT_STATE_SCOPE_H

#include "artifact/results.h"
#include "select/selector.h"
#include "state/state.h"

typedef enum BreakPolicy
{
	ON_BREAK_ERROR,
	ON_BREAK_WARN
} BreakPolicy;

/* The types that dbt ls lists unless told otherwise. */
#define NK_LISTED (NK_ANY & ~(NK_ANALYSIS | NK_OPERATION | NK_SQL_OPERATION))

typedef struct Scope
{
	const Manifest *manifest; /* the one to select from */
	NodeKinds kinds;		  /* as --resource-type */
	IndirectMode indirect;
	BreakPolicy on_break;

	/* Each is NULL if the caller did not pass what it takes. */
	ManifestPair *manifests;
	const Outcomes *run_results;
	const Outcomes *prod_sources;
	const Outcomes *pr_sources;

	/* For state:affected, which finds the impact unless the caller has, and leaves it here. */
	Json schema_map;
	struct Impact *impact;

	/* What one term works out and later ones reuse, in a context that outlives them. */
	MemoryContext context;
	struct QualifiedName *qualified_names; /* by node index */
	StrMap *project_paths;				   /* the project's files and folders */
	List *checks_done;					   /* see check_once */
	bool shows_impact;					   /* some term is state:impacted or state:affected */
} Scope;

#endif
