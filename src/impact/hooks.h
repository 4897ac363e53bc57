/*
 * hooks.h
 *		Whether a hook can write to a table.  It can, unless its text shows that it does not.
 */
#ifndef DBT_STATE_HOOKS_H
#define DBT_STATE_HOOKS_H

#include "artifact/macro_graph.h"

/* Remembers what each macro does. */
typedef struct HookReader HookReader;

/* The graph must be the manifest's. */
extern HookReader *hook_reader_create(const Manifest *manifest, const MacroGraph *graph);

/* Takes the hook's Jinja, and the package of its node.  What it cannot read may write. */
extern bool hook_can_write(HookReader *reader, Str code, Str package);

#endif
