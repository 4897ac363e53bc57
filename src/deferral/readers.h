/*
 * readers.h
 *		Which selected nodes read what a build does not make.
 */
#ifndef DBT_STATE_READERS_H
#define DBT_STATE_READERS_H

#include "select/evaluate.h"

/*
 * By node index: for each node that is_input flags, the ids of the selected nodes whose SQL
 * names it, themselves or through ephemeral models.  They are C strings, in order.
 */
extern List **find_readers(const Selection *selection, const bool *is_input);

#endif
