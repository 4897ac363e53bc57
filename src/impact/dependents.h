/*
 * dependents.h
 *		What lies outside dbt and can carry a change: views, functions and triggers.
 *
 * Private to this folder.
 */
#ifndef DBT_STATE_DEPENDENTS_H
#define DBT_STATE_DEPENDENTS_H

#include "impact/project.h"

/* A view, a materialized view or a function. */
typedef struct Dependent
{
	Oid catalog; /* RelationRelationId or ProcedureRelationId */
	Oid oid;	 /* InvalidOid if it is on another server */
	const char *schema;
	const char *name;
} Dependent;

typedef struct DependentSearch DependentSearch;

/* The search stops at the views that the project builds, since the analysis covers those. */
extern DependentSearch *dependent_search_begin(const Project *project);

/* One of the user's own functions and procedures that the words name and that can write. */
extern const char *volatile_function_among(const DependentSearch *search, StrMap *words);

/*
 * Can a write to this relation outside dbt reach another, by a trigger, a foreign key, a rule,
 * a view or inheritance?  Case does not matter, and a NULL schema matches any.
 */
extern bool passes_writes_on(DependentSearch *search, const char *schema, const char *name);

/*
 * The Dependents that read the relation, directly or through others, and that this search has
 * not returned before.  It reads only the catalog, and locks none of them.
 */
extern List *find_dependents(DependentSearch *search, Oid relid);

/*
 * As find_dependents, for the foreign table at this location.  The Dependents have their names
 * on its server, and no OID.  Returns false if that server cannot be asked.
 */
extern bool find_remote_dependents(const Project *project, const Location *location,
								   List **dependents);

#endif
