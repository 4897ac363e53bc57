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

	const ForeignLink *link; /* NULL for Citus */
	Oid foreign_table;
	CitusNode node;
} Site;

/* NULL unless the server is declared to have the extension.  Raises if that is not true. */
extern Site *site_of_foreign_table(const ForeignLink *link, Oid relid);

/* NIL unless all the workers have the extension. */
extern List *sites_of_shards(const List *shards);

/* Takes names of relations, and returns a constant in SQL. */
extern char *regclass_array_literal(const List *names);

/*
 * Calls function(relations, spec) on each site, with further arguments if "more" is not empty.
 * The sites are all of one kind.  Returns each one's value as a C string.
 */
extern List *ask_sites(const List *sites, const char *function, const RowSpec *spec,
					   const char *more);

/* Reads the columns of row_type from a foreign table, in the rows that the spec takes. */
extern void fetch_foreign_rows(const Site *site, const RowSpec *spec, TupleDesc row_type,
							   RowReader reader, void *argument);

#endif
