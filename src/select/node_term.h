/*
 * node_term.h
 *		From a node back to a selector that takes it, and as little else as can be.
 */
#ifndef DBT_STATE_NODE_TERM_H
#define DBT_STATE_NODE_TERM_H

#include "select/evaluate.h"

typedef struct TermWriter TermWriter;

extern TermWriter *term_writer_create(const Selection *selection);

/* Takes a node of the writer's selection. */
extern Str node_term(const TermWriter *writer, const DbtNode *node);

#endif
