/*
 * sides.h
 *		The two versions of a model's rows that are compared.
 */
#ifndef DBT_STATE_SIDES_H
#define DBT_STATE_SIDES_H

#include "access/tupdesc.h"

#include "diff/diff.h"

/* Each array goes by Side. */
typedef struct ModelSides
{
	Oid relids[2];		  /* the built relations, unless it is a preview */
	DiffQuery queries[2]; /* the results of a preview, under its snapshot */
	TupleDesc columns[2];
} ModelSides;

static inline bool
are_previewed(const ModelSides *sides)
{
	return sides->queries[CI].sql != NULL;
}

/* The relations must be locked. */
extern ModelSides sides_of_relations(const Oid relids[2]);

/* Takes a name as SQL spells it, and gives the catalog's.  NULL unless both sides have it. */
extern char *shared_column_name(const ModelSides *sides, Str name);

/* The same, but NULL only if neither side has it. */
extern char *column_name_on_either_side(const ModelSides *sides, Str name);

/* Takes a name from shared_column_name. */
extern Oid type_of_column(TupleDesc columns, const char *name);

#endif
