/*
 * columns.h
 *		The columns of the two sides, matched by name.
 */
#ifndef DBT_STATE_COLUMNS_H
#define DBT_STATE_COLUMNS_H

#include "diff/relation.h"
#include "util/call.h"
#include "util/strmap.h"

typedef struct Column
{
	const char *name;
	AttrNumber numbers[2]; /* 0 on a side that lacks it */
	Oid types[2];
	int32 typmods[2];
	const char *type_names[2]; /* NULL on a side that lacks it */
	bool is_chosen;
	bool is_key;
} Column;

typedef enum ColumnChange
{
	COLUMN_ADDED,
	COLUMN_REMOVED,
	COLUMN_RETYPED,
	COLUMN_UNCHANGED
} ColumnChange;

typedef struct Columns
{
	DiffRelation *relations[2];
	List *all; /* in prod's order, and then those that only ci has */
	StrMap *indexes;

	/* Set by columns_choose. */
	List *compared; /* the chosen ones that both sides have, with the key first */
	int key_count;
	List *shown[2]; /* those, and then the chosen ones that only this side has */
} Columns;

/* Opens both relations. */
extern Columns *columns_match(const Oid relids[2]);

/* Each array may be NULL.  Raises unless the caller may read what is chosen. */
extern void columns_choose(Columns *columns, const StrArray *key, const StrArray *included,
						   const StrArray *excluded);

/* The column that an argument names, which both sides must have. */
extern Column *require_shared_column(const Columns *columns, const char *argument, Str name);

extern ColumnChange column_change(const Column *column);

/* Quoted, and separated by commas. */
extern char *column_list(const List *columns);

#endif
