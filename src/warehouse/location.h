/*
 * location.h
 *		From a node to its relation in this database.
 */
#ifndef DBT_STATE_LOCATION_H
#define DBT_STATE_LOCATION_H

#include "access/tupdesc.h"
#include "storage/lockdefs.h"

#include "artifact/manifest.h"

/*
 * Where a node's relation is.  The names are as the catalog has them: folded to lower case
 * unless dbt quotes them, and cut to length.
 */
typedef struct Location
{
	const char *database;
	const char *schema;
	const char *name;
	const char *label;		  /* as dbt writes it in SQL */
	const char *local_schema; /* where to look here; NULL if in another database, unmapped */
	bool is_mapped;			  /* schema_map gave the local schema */
} Location;

/*
 * Checks a schema_map argument, which leads from "database.schema" to a schema of this
 * database.  A NULL argument gives a missing value, which maps nothing.
 */
extern Json read_schema_map(const Jsonb *document);

/*
 * Says where the manifest puts the node, whether or not a relation is there.  Raises if the
 * node has no schema.
 */
extern Location locate_node(const DbtNode *node, Json schema_map);

/*
 * Returns InvalidOid if there is none.  A lock lasts until the transaction ends.  With NoLock
 * this never waits, and the relation may be dropped at any time.
 */
extern Oid find_relation(Location location, LOCKMODE lock);

/* Do both name one relation, either as they are written or through schema_map? */
extern bool is_same_location(Location a, Location b);

/* Does the view only select everything from that relation, as those of dbt clone do? */
extern bool is_clone_of(Oid view, Oid original);

/*
 * Takes a name as a user writes it: one in double quotes must match exactly, and any other is
 * tried in lower case first.  Returns NULL if there is no such column.
 */
extern const FormData_pg_attribute *find_attribute_named(TupleDesc columns, Str name);

/* The same for a member of node_columns, heeding its "quote".  Or InvalidAttrNumber. */
extern AttrNumber find_declared_column(Oid relid, const DbtNode *node,
									   const JsonCursor *column);

#endif
