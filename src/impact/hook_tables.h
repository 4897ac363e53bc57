/*
 * hook_tables.h
 *		Which tables a hook reads and writes, as far as its text shows.
 *
 * Private to this folder.
 */
#ifndef DBT_STATE_HOOK_TABLES_H
#define DBT_STATE_HOOK_TABLES_H

#include "impact/traits.h"

typedef enum TableSpelling
{
	SPELT_AS_THIS, /* the relation of the hook's own node */
	SPELT_AS_REF,
	SPELT_AS_SOURCE,
	SPELT_IN_SQL
} TableSpelling;

/* The names are in lower case. */
typedef struct HookTable
{
	TableSpelling spelling;
	const char *schema; /* NULL unless the SQL spells it out */
	const char *name;	/* of the node, or in SQL of the relation; empty for "this" */
} HookTable;

/* Lists of HookTables, with repeats. */
typedef struct HookTables
{
	List *read;
	List *written;
	bool computes_written_name; /* so "written" is only a guess */
} HookTables;

/* Of all of a node's hooks and their macros.  The node may be a hook of the project. */
extern HookTables find_hook_tables(const MacroFacts *macros, const DbtNode *node);

#endif
