/*
 * key.h
 *		Working out which columns identify a row of a model.
 */
#ifndef DBT_STATE_KEY_H
#define DBT_STATE_KEY_H

#include "select/graph.h"

/* As C strings, spelled as both relations have them.  NIL if there is no usable key. */
extern List *infer_key(const Graph *graph, const DbtNode *node, const Oid relids[2],
					   const List *excluded);

/* Takes a name as SQL spells it.  NULL unless both relations have that column. */
extern char *shared_column_name(const Oid relids[2], Str name);

/* From an array of names, or one string with commas, as C strings. */
extern List *column_names_in(Json value);

#endif
