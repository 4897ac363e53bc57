/*
 * key.h
 *		Working out which columns identify a row of a model.
 */
#ifndef DBT_STATE_KEY_H
#define DBT_STATE_KEY_H

#include "review/sides.h"
#include "select/graph.h"

/*
 * The first key that the manifest or the relations declare, whose columns both sides have and
 * are not in "excluded".  The names are C strings, as the catalog spells them.  NIL if there is
 * none.
 */
extern List *infer_key(const Graph *graph, const DbtNode *node, const ModelSides *sides,
					   const List *excluded);

/* The names in an array, or in one string with commas, as C strings. */
extern List *column_names_in(Json value);

#endif
