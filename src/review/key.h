/*
 * key.h
 *		Working out which columns identify a row of a model.
 */
#ifndef DBT_STATE_KEY_H
#define DBT_STATE_KEY_H

#include "review/sides.h"
#include "select/graph.h"

/* As C strings, spelled as both relations have them.  NIL if there is no usable key. */
extern List *infer_key(const Graph *graph, const DbtNode *node, const ModelSides *sides,
					   const List *excluded);

/* From an array of names, or one string with commas, as C strings. */
extern List *column_names_in(Json value);

#endif
