/*
 * node_term.h
 *		From a node back to a selector that takes it, and as little else as can be.
 */
#ifndef DBT_STATE_NODE_TERM_H
#define DBT_STATE_NODE_TERM_H

#include "select/evaluate.h"

typedef struct TermWriter TermWriter;

/* Reads every name in the manifest once, to find the rivals of the selected nodes. */
extern TermWriter *term_writer_create(const Selection *selection);

/* Takes a node of the writer's selection, and returns its dbt_selector. */
extern Str node_term(const TermWriter *writer, const DbtNode *node);

#endif
