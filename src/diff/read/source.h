/*
 * source.h
 *		What one side's rows come from: its locks, its privileges and the queries that read it.
 */
#ifndef DBT_STATE_DIFF_SOURCE_H
#define DBT_STATE_DIFF_SOURCE_H

#include "access/tupdesc.h"

#include "diff/read/query.h"

/* What a FROM clause can name. */
typedef struct FromItem
{
	Oid relid; /* InvalidOid for a query */
	const char *sql;
} FromItem;

/* A relation or a query whose rows are one side of a comparison. */
typedef struct Source
{
	const char *name; /* for messages */
	FromItem from;
	char kind; /* a relkind; a query counts as a view */
	TupleDesc columns;
	QueryEnvironment *environment; /* for the tuplestores that a query names, or NULL */
	const char *filter;			   /* SQL that its rows must satisfy, or NULL */

	/* Its rows are in the warehouse, and this is the engine.  Whoever opens it sets this. */
	bool is_relayed;

	/* The rest is set by source_lock_inputs. */
	PlannedStmt *scan;		 /* that would read all its rows that are here */
	bool row_security_hides; /* a policy on its own server applies to what it reads */
	List *inputs;			 /* the OIDs of all that it may read, sorted */
	List *hierarchies; /* those that it reads with their children, and all their descendants */

	/*
	 * FromItems that together hold its rows, for aggregates.  They are its partitions if some
	 * are foreign and the caller may name them all.  Otherwise the only one is the source
	 * itself.
	 */
	List *parts;
} Source;

/* Both lock what they name until the transaction ends.  The filter may be NULL. */
extern Source *source_of_relation(Oid relid, const char *filter);
extern Source *source_of_query(const char *sql, QueryEnvironment *environment, const char *name,
							   const char *filter);

/*
 * Locks every table that is needed for these columns, and fixes that set: a later query that
 * would read another raises a serialization failure.  Takes a list of C strings.
 */
extern void source_lock_inputs(Source *source, const List *column_names);

/* SELECT outputs FROM from WHERE condition tail.  The source's own filter always applies. */
typedef struct Select
{
	const char *outputs;
	const FromItem *from;  /* one of the parts, or NULL for the whole */
	const char *condition; /* or NULL */
	const char *tail;	   /* or NULL */
	bool is_serial;		   /* plan it without parallel workers */
} Select;

/* The query as SQL. */
extern char *source_select_text(const Source *source, Select select);

/*
 * Plans a query on the source, after source_lock_inputs.  Raises a serialization failure if it
 * would read a partition that was attached since.
 */
extern PlannedStmt *source_plan(const Source *source, Select select);

/* Plans the query in the same way and runs it in the active snapshot, or else relays it. */
extern void source_run(const Source *source, Select select, RowReader reader, void *argument);

/* Is this among the relations that source_lock_inputs locked? */
extern bool source_has_input(const Source *source, Oid relid);

/* Raises unless the caller may read the column. */
extern void require_select(const Source *source, AttrNumber column);

/*
 * Returns the index, counted from 0, of the column with exactly this name.  Raises if there is
 * none.
 */
extern int require_column(TupleDesc columns, const char *name);

/* Does a valid B-tree index over all rows start with this column? */
extern bool has_index_on(const Source *source, const char *column_name);

/* The name with its schema, quoted for SQL.  The relation must exist. */
extern char *qualified_relation_name(Oid relid);

/* Takes C strings.  Returns them quoted, and separated by commas. */
extern char *identifier_list(const List *names);

#endif
