/*
 * compiled.h
 *		What the compiled SQL of a node shows, when nothing else in it changed.
 */
#ifndef DBT_STATE_COMPILED_H
#define DBT_STATE_COMPILED_H

#include "state/pair.h"

typedef enum CompiledState
{
	COMPILED_UNKNOWN, /* a side was not compiled */
	COMPILED_ALIKE,	  /* but for the names of the targets */
	COMPILED_OTHERWISE
} CompiledState;

/* Compares the compiled SQL, less the ephemeral models that dbt has put into it. */
extern CompiledState compiled_state(const NodePair *pair);

/* Rules' functions. */
extern void compare_compiled_var_reader(NodePair *pair);
extern void compare_compiled_project_reader(NodePair *pair);

#endif
