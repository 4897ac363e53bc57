/*
 * site.h
 *		Another server that has the extension, and holds some of the rows of a side.
 */
#ifndef DBT_STATE_DIFF_SITE_H
#define DBT_STATE_DIFF_SITE_H

#include "diff/read/citus.h"
#include "diff/read/foreign.h"
#include "diff/read/rowspec.h"

/* Either one foreign table of postgres_fdw, or the shards on one worker of Citus. */
typedef struct Site
{
	List *relations;	/* their names there, qualified and quoted */
	const char *schema; /* of the extension there, quoted */

	/* For postgres_fdw.  The link is NULL for Citus. */
	const ForeignLink *link;
	Oid foreign_table;

	/* For Citus. */
	CitusNode node;
} Site;

/*
 * NULL unless the server's "extensions" option names dbt_state.  Raises if the server lacks the
 * extension after all, and warns and returns NULL if its version is too old.
 */
extern Site *site_of_foreign_table(const ForeignLink *link, Oid relid);

/*
 * Returns a Site for each node that has some of these Shards.  It warns and returns NIL if one
 * of them lacks this version of the extension.
 */
extern List *sites_of_shards(const List *shards);

/* Takes names of relations, and returns a constant in SQL. */
extern char *regclass_array_literal(const List *names);

/*
 * Calls function(relations, spec) on each site.  "more" is empty, or further arguments in SQL
 * with a comma before each.  The sites are all of one kind.  Returns each one's value as a C
 * string.
 */
extern List *ask_sites(const List *sites, const char *function, const RowSpec *spec,
					   const char *more);

/* Reads the columns of row_type from a foreign table, in the rows that the spec takes. */
extern void fetch_foreign_rows(const Site *site, const RowSpec *spec, TupleDesc row_type,
							   RowReader reader, void *argument);

#endif
