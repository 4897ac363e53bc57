/*
 * sides.h
 *		The two versions of a model's rows that are compared.
 */
#ifndef DBT_STATE_SIDES_H
#define DBT_STATE_SIDES_H

#include "access/tupdesc.h"

#include "diff/diff.h"

/* Each by Side: prod's, and then CI's. */
typedef struct ModelSides
{
	Oid relids[2];		  /* the built relations; or else */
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

/* These take a name as SQL spells it, and give it as the catalog does. */

/* NULL unless both sides have that column. */
extern char *shared_column_name(const ModelSides *sides, Str name);

/* NULL if neither has it. */
extern char *column_name_on_either_side(const ModelSides *sides, Str name);

/* Takes a name from shared_column_name. */
extern Oid type_of_column(TupleDesc columns, const char *name);

#endif
