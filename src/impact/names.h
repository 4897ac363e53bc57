/*
 * names.h
 *		Which node a name in compiled SQL stands for.  Private to this folder.
 */
#ifndef DBT_STATE_NAMES_H
#define DBT_STATE_NAMES_H

#include "impact/project.h"

/* The names that one node's SQL may use for its parents. */
typedef struct NameScope
{
	const Project *project;
	const DbtNode *reader;
	List *parents;		  /* the DbtNodes that it declares */
	StrMap *parent_names; /* from their names on both sides to their indexes */
	StrMap *parent_ids;	  /* from their unique_ids, likewise */
} NameScope;

/* Sets the project's locations and names. */
extern void index_names(Project *project);

extern NameScope name_scope(const Project *project, const DbtNode *reader);

/* These return a node of the scope's project, or NULL.  Either side's name for it will do. */
extern const DbtNode *node_of_sql_name(const NameScope *scope, const SqlName *name);
extern const DbtNode *ephemeral_named(const NameScope *scope, const char *cte);

/* Does either side build a relation of this name?  A NULL database is the current one. */
extern bool builds_relation_named(const Project *project, const char *database,
								  const char *schema, const char *name);

/* Of the node's relation in the catalog, which is prod's if that exists.  NULL if none does. */
extern const Shape *built_shape(const Project *project, const DbtNode *node);

/* Points the name at that relation, or at the node's function.  False if there is none. */
extern bool redirect_to_built(const Project *project, SqlName *name, const DbtNode *node);

/* For a relation that no node names. */
extern void redirect_by_schema_map(const Project *project, SqlName *name);

#endif
