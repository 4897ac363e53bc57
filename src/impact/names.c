/*
 * names.c
 *		Which node a name in compiled SQL stands for.
 *
 * Under --defer a ref compiles to prod's name, and an untouched node's SQL may be the other
 * side's.  So a name is looked for on both sides: among the reader's parents, and then among
 * all nodes, since SQL can spell out a model's name without ref().
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "commands/dbcommands.h"
#include "parser/scansup.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "impact/names.h"
#include "util/words.h"
#include "util/alloc.h"

#define CTE_PREFIX "__dbt__cte__"

typedef struct NameIndex
{
	const char *database; /* the current one */
	Str *keys;			  /* by the index of a node; empty if SQL has no name for it */
	StrMap *nodes;		  /* from a key to the index of the first node that has it */
} NameIndex;

/* Functions and relations have separate names, and CTEs have no schema. */
static Str
name_key(SqlNameKind kind, const char *database, const char *schema, const char *name)
{
	return str_from(psprintf("%d\1%s\1%s\1%s", kind, database, schema, name));
}

/* Of the CTE under which dbt inlines an ephemeral model. */
static Str
cte_key(const DbtNode *node)
{
	Str alias = json_str(node_get(node, "alias", JK_STRING));
	char *name = psprintf(CTE_PREFIX "%.*s",
						  STR_ARGS(alias.len > 0 ? alias : node_str(node, FIELD_NAME)));

	return name_key(SQL_NAME_CTE, "", "",
					downcase_truncate_identifier(name, (int) strlen(name), false));
}

/* Sets the node's key, and its location if it has one. */
static void
index_node(Project *project, const DbtNode *node)
{
	NameIndex *index = project->names;
	SqlNameKind kind = node->kind == NK_FUNCTION ? SQL_NAME_FUNCTION : SQL_NAME_RELATION;
	Location *location;

	if (node_is_ephemeral(node))
	{
		index->keys[node->index] = cte_key(node);
		strmap_add(index->nodes, index->keys[node->index], node->index);
		return;
	}
	if (node_str(node, FIELD_SCHEMA).len == 0)
		return;
	location = project->locations[node->index] = palloc(sizeof(Location));
	*location = locate_node(node, project->schema_map);
	index->keys[node->index] =
		name_key(kind, location->database, location->schema, location->name);
	strmap_add(index->nodes, index->keys[node->index], node->index);
}

/* A source may name what a model builds, and then the model comes first. */
void
index_names(Project *project)
{
	const Manifest *manifest = project->manifest;

	project->locations = alloc_array(Location *, manifest->node_count);
	project->names = palloc(sizeof(NameIndex));
	*project->names =
		(NameIndex){get_database_name(MyDatabaseId), alloc_array(Str, manifest->node_count),
					strmap_create(manifest->node_count)};
	foreach_dbt_node(node, manifest, NK_BUILT | NK_FUNCTION)
		index_node(project, node);
	foreach_dbt_node(node, manifest, NK_SOURCE)
		index_node(project, node);
}

/* NULL outside a comparison. */
static const Project *
other_side(const Project *project)
{
	return project == project->prod ? project->pr : project->prod;
}

/* Adds the names that this side has for the scope's parents.  The side may be NULL. */
static void
add_parent_names(NameScope *scope, const Project *side)
{
	ListCell *cell;

	foreach(cell, scope->parents)
	{
		const DbtNode *parent = lfirst(cell);
		const DbtNode *there = node_on_side(side, parent);

		CHECK_FOR_INTERRUPTS();
		strmap_add(scope->parent_ids, parent->identity.unique_id, parent->index);
		if (there && side->names->keys[there->index].len > 0)
			strmap_add(scope->parent_names, side->names->keys[there->index], parent->index);
	}
}

NameScope
name_scope(const Project *project, const DbtNode *reader)
{
	NameScope scope = {project, reader, declared_parents(project, reader), NULL, NULL};

	scope.parent_names = strmap_create(2 * list_length(scope.parents));
	scope.parent_ids = strmap_create(list_length(scope.parents));
	add_parent_names(&scope, project);
	add_parent_names(&scope, other_side(project));
	return scope;
}

/* That side's node with the key, or NULL.  The side may be NULL too. */
static const DbtNode *
indexed_node(const Project *side, Str key)
{
	int index = side ? strmap_get(side->names->nodes, key) : NOT_FOUND;

	return index == NOT_FOUND ? NULL : &side->manifest->nodes[index];
}

bool
builds_relation_named(const Project *project, const char *database, const char *schema,
					  const char *name)
{
	Str key = name_key(SQL_NAME_RELATION, database ? database : project->names->database,
					   schema, name);
	const DbtNode *own = indexed_node(project, key);
	const DbtNode *other = node_on_side(project, indexed_node(other_side(project), key));

	return (own && own->kind != NK_SOURCE) || (other && other->kind != NK_SOURCE);
}

/* A declared parent comes before any other node, and what dbt builds before a source. */
static const DbtNode *
node_with_key(const NameScope *scope, Str key)
{
	const Project *project = scope->project;
	int index = strmap_get(scope->parent_names, key);
	const DbtNode *parent = index == NOT_FOUND ? NULL : &project->manifest->nodes[index];
	const DbtNode *own;
	const DbtNode *other;

	if (parent && parent->kind != NK_SOURCE)
		return parent;
	own = indexed_node(project, key);
	other = node_on_side(project, indexed_node(other_side(project), key));
	if (own && own->kind != NK_SOURCE)
		return own;
	if (other && other->kind != NK_SOURCE)
		return other;
	return parent ? parent : own;
}

/* With only one manifest, all that shows of a deferred ref is the parent's name elsewhere. */
static const DbtNode *
deferred_parent(const NameScope *scope, const SqlName *name)
{
	StrMap *words;
	ListCell *cell;

	foreach(cell, scope->parents)
	{
		const DbtNode *parent = lfirst(cell);
		const Location *location = scope->project->locations[parent->index];

		if (!(parent->kind & NK_BUILT) || location == NULL ||
			strcmp(location->name, name->name) != 0)
			continue;
		words = strmap_create(64);
		add_words(words, node_str(scope->reader, FIELD_RAW_CODE));
		return has_name(words, name->schema) ? NULL : parent;
	}
	return NULL;
}

const DbtNode *
node_of_sql_name(const NameScope *scope, const SqlName *name)
{
	const Project *project = scope->project;
	const DbtNode *node;

	if (name->kind == SQL_NAME_CTE)
		return ephemeral_named(scope, name->name);
	if (name->schema == NULL)
		return NULL;
	node = node_with_key(scope,
						 name_key(name->kind == SQL_NAME_TYPE ? SQL_NAME_RELATION : name->kind,
								  name->database ? name->database : project->names->database,
								  name->schema, name->name));
	if (node == NULL && project->prod == NULL && name->kind == SQL_NAME_RELATION &&
		name->database)
		return deferred_parent(scope, name);
	return node;
}

const DbtNode *
ephemeral_named(const NameScope *scope, const char *cte)
{
	const DbtNode *node = NULL;

	if (str_starts_with(str_from(cte), str_from(CTE_PREFIX)))
		node = node_with_key(scope, name_key(SQL_NAME_CTE, "", "", cte));
	return node;
}

static bool
function_exists(const Location *location)
{
	Oid schema =
		location->local_schema ? get_namespace_oid(location->local_schema, true) : InvalidOid;
	CatCList *functions = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(location->name));
	bool exists = false;

	for (int i = 0; i < functions->n_members; i++)
		exists |=
			((Form_pg_proc) GETSTRUCT(&functions->members[i]->tuple))->pronamespace == schema;
	ReleaseSysCacheList(functions);
	return exists;
}

/* NULL unless that side's relation or function for the node exists. */
static const Location *
location_if_built(const Project *side, const DbtNode *node)
{
	const Location *location = location_on_side(side, node);

	if (location == NULL)
		return NULL;
	if (node->kind == NK_FUNCTION)
		return function_exists(location) ? location : NULL;
	return OidIsValid(find_relation(*location, NoLock)) ? location : NULL;
}

/* A source that the pull request points elsewhere is read there. */
static const Location *
built_location(const Project *project, const DbtNode *node)
{
	const Project *first = project->prod && node->kind != NK_SOURCE ? project->prod : project;
	const Location *location = location_if_built(first, node);

	return location ? location : location_if_built(other_side(first), node);
}

const Shape *
built_shape(const Project *project, const DbtNode *node)
{
	const Location *location = node->kind == NK_FUNCTION ? NULL : built_location(project, node);

	return location ? relation_shape(find_relation(*location, NoLock)) : NULL;
}

bool
redirect_to_built(const Project *project, SqlName *name, const DbtNode *node)
{
	const Location *location = built_location(project, node);

	if (location)
	{
		name->new_schema = location->local_schema;
		name->new_name = location->name;
	}
	return location != NULL;
}

void
redirect_by_schema_map(const Project *project, SqlName *name)
{
	const char *database = name->database ? name->database : project->names->database;
	Json schema;

	if (name->kind != SQL_NAME_RELATION || name->schema == NULL ||
		project->schema_map.kind != JK_OBJECT)
		return;
	schema = json_get(project->schema_map, psprintf("%s.%s", database, name->schema));
	if (schema.kind == JK_STRING)
	{
		name->new_schema = str_to_cstring(json_str(schema));
		name->new_name = name->name;
	}
}
