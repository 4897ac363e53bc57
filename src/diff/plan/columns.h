/*
 * columns.h
 *		The columns of the two sides, matched by name.
 */
#ifndef DBT_STATE_COLUMNS_H
#define DBT_STATE_COLUMNS_H

#include "diff/pair/side.h"
#include "diff/read/source.h"
#include "util/call.h"
#include "util/strmap.h"

extern const char *const side_names[];

/* A column of one side or of both.  Each array is by Side. */
typedef struct Column
{
	const char *name;
	AttrNumber numbers[2]; /* 0 on a side that lacks it */
	Oid types[2];
	int32 typmods[2];
	const char *type_names[2]; /* NULL on a side that lacks it */
	bool is_chosen;			   /* the request asks for it, or has it in the key */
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
	const Source *sources[2];
	List *all;		 /* in prod's order, and then those that only ci has */
	StrMap *indexes; /* from a name to its index in "all" */

	/* Set by columns_choose. */
	List *compared; /* the chosen ones that both sides have, with the key first */
	int key_count;
	List *shown[2]; /* those, and then the chosen ones that only this side has */
} Columns;

/* Matches the columns by their exact names.  None is chosen yet. */
extern Columns *columns_match(const Source *prod, const Source *ci);

/*
 * Applies the arguments key, columns and exclude_columns, each of which may be NULL.  A column
 * of the key is chosen even if it is excluded.  Raises if a name is wrong, if no column is
 * left, or if the caller may not read one.  Call it once.
 */
extern void columns_choose(Columns *columns, const StrArray *key, const StrArray *included,
						   const StrArray *excluded);

/*
 * Returns the column that "name" means.  Raises, naming the argument, unless both sides have it
 * and the caller may read it.
 */
extern Column *require_shared_column(const Columns *columns, const char *argument, Str name);

/* Another type modifier, such as a longer varchar, counts as another type. */
extern ColumnChange column_change(const Column *column);

/* Takes Columns, and returns C strings. */
extern List *column_names(const List *columns);

#endif
