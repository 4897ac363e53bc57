/*
 * lineage.h
 *		Where the columns and the rows of a manifest's nodes come from.
 */
#ifndef DBT_STATE_LINEAGE_H
#define DBT_STATE_LINEAGE_H

#include "analysis/shape.h"
#include "artifact/manifest.h"

typedef struct Project Project;

typedef struct ParentColumn
{
	Str parent_id; /* a unique_id, or schema.table if no node names the relation */
	const char *column;
} ParentColumn;

typedef struct ColumnLineage
{
	const char *name;
	Oid type;
	int32 typmod;
	ValueKind kind;	 /* VALUE_VOLATILE also if it is made from a parent's column that is */
	List *sources;	 /* ParentColumns, sorted */
	List *functions; /* the names of those in it that could read a table by themselves */
} ColumnLineage;

/* A relation or ephemeral model that the SQL names, even in a CTE that nothing reads. */
typedef struct ReadRelation
{
	Str id;				/* as in a ParentColumn */
	bool is_node;		/* and so id is a unique_id, perhaps the reader's own */
	bool is_declared;	/* by ref() or source() */
	const char *schema; /* NULL for an ephemeral model, or if the search_path finds none */
	const char *name;
} ReadRelation;

typedef struct NodeLineage
{
	/*
	 * Why its SQL was not analysed, or NULL.  If it is set, the columns are those of the node's
	 * relation, if that exists, and have no sources.  Seeds and sources always have a reason.
	 */
	const char *unknown_reason;
	ColumnLineage *columns;
	int column_count;
	List *row_sources;	 /* the ParentColumns that decide which rows there are, sorted */
	List *row_functions; /* as in a ColumnLineage, for what decides the rows */
	List *used_columns;	 /* each ParentColumn above, and any only sorted by or named */
	List *later_sources; /* those that only a later run reads; a NULL column is the rows */
	List *relations;	 /* ReadRelations; also known for SQL that only parsed */

	/* Jinja that the compile did not show, or a hook, may read more than the above. */
	bool may_read_more;

	/* Another search_path could give its SQL or its hooks another meaning. */
	bool uses_search_path;
} NodeLineage;

/*
 * A node is analysed when it is first asked for, and kept in the memory context that is current
 * here.  That opens subtransactions, so the SQL function must be PARALLEL UNSAFE.  schema_map
 * comes from read_schema_map.
 */
extern Project *project_begin(const Manifest *manifest, Json schema_map);

/* Never NULL.  Takes any node of the project's manifest. */
extern const NodeLineage *node_lineage(Project *project, const DbtNode *node);

/*
 * The set of the words in the node's Jinja, its hooks and their macros, and in its compiled SQL
 * if that was not analysed.  They name whatever it may read beyond its lineage.
 */
extern StrMap *words_beyond_lineage(Project *project, const DbtNode *node);

/* Adds to a set of words only those of the node's code and its macros. */
extern void add_words_of_templates(StrMap *words, const Project *project, const DbtNode *node);

/* The first column of that name, or NULL. */
extern const ColumnLineage *column_lineage(const NodeLineage *lineage, const char *name);

#endif
