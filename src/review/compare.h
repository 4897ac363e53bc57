/*
 * compare.h
 *		Comparing the two sides of one model, as its manifest and its build ask.
 */
#ifndef DBT_STATE_COMPARE_H
#define DBT_STATE_COMPARE_H

#include "access/tupdesc.h"

#include "diff/diff.h"
#include "review/options.h"
#include "review/result.h"
#include "review/review.h"
#include "select/graph.h"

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

/*
 * Fills in the result, whose node both manifests must have, and sets its status to
 * MODEL_COMPARED.  Raises if the sides cannot be compared, or if the model's options are wrong.
 */
extern void compare_sides(const Review *review, const ModelSides *sides, ModelResult *result);

/* ---- key.c ---- */

/*
 * The first key that the manifest or the relations declare, whose columns both sides have and
 * are not in "excluded".  The names are C strings, as the catalog spells them.  NIL if there is
 * none.
 */
extern List *infer_key(const Graph *graph, const DbtNode *node, const ModelSides *sides,
					   const List *excluded);

/* The names in an array, or in one string with commas, as C strings. */
extern List *column_names_in(Json value);

/* ---- pairing.c ---- */

/* Has the comparison keep its samples, masked, in the memory context that is current here. */
extern void keep_samples_of(DiffRequest *request, const Masks *masks, const DbtNode *node);

/*
 * Compares the plan's sides, and fills in the result's summary and samples.  Where another key,
 * or none, explains the difference better, the result has that key.  Call keep_samples_of on
 * the plan's request first.
 */
extern void pair_rows(const DiffPlan *plan, const ModelOptions *options, ModelResult *result);

/*
 * For a result that differs: compares its sides once more, without the columns that a person
 * has approved, and sets differs_as_accepted or unaccepted_columns.
 */
extern void compare_unaccepted_columns(const DiffPlan *plan, const List *accepted,
									   ModelResult *result);

#endif
