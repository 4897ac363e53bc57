/*
 * location.h
 *		From a node to its relation in this database.
 */
#ifndef DBT_STATE_LOCATION_H
#define DBT_STATE_LOCATION_H

#include "access/tupdesc.h"
#include "storage/lockdefs.h"

#include "artifact/manifest.h"

/* The names are as the catalog has them: folded unless dbt quotes them, and cut to length. */
typedef struct Location
{
	const char *database;
	const char *schema;
	const char *name;
	const char *label;		  /* as dbt writes it in SQL */
	const char *local_schema; /* NULL if it is in another database, and not mapped */
	bool is_mapped;
} Location;

/* Checks a schema_map argument, which may be NULL. */
extern Json read_schema_map(const Jsonb *document);

extern Location locate(const DbtNode *node, Json schema_map);

/* InvalidOid if there is none.  A lock lasts until the transaction ends. */
extern Oid find_relation(Location location, LOCKMODE lock);

extern bool is_same_location(Location a, Location b);

/* Does the view only select everything from that relation, as those of dbt clone do? */
extern bool is_clone_of(Oid view, Oid original);

/* Takes a name as SQL spells it, perhaps in quotes.  InvalidAttrNumber if there is none. */
extern AttrNumber find_column_named(Oid relid, Str name);

/* The same among the columns of a relation or a query's result.  NULL if there is none. */
extern const FormData_pg_attribute *find_attribute_named(TupleDesc columns, Str name);

/* The same for a member of a node's "columns". */
extern AttrNumber find_declared_column(Oid relid, const DbtNode *node,
									   const JsonCursor *column);

#endif
