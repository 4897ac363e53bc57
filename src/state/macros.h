/*
 * macros.h
 *		Which macros changed, and which call a changed one at any depth.
 */
#ifndef DBT_STATE_MACROS_H
#define DBT_STATE_MACROS_H

#include "state/rules.h"

typedef struct MacroChanges MacroChanges;

extern MacroChanges *macro_changes_find(const Manifest *prod, const Manifest *pr);

/* The macros that were added, edited or removed, each as pr has it or else as prod did. */
extern List *changed_macros(const MacroChanges *changes);

/* Those that the project or a package changed, and the macros that call them. */
extern List *macros_affected_by_project(const MacroChanges *changes);

/* By the index of a macro of pr: does some node call it, at any depth? */
extern const bool *macros_called_by_nodes(const MacroChanges *changes);

/* Notes a difference for each changed macro that this one is or calls. */
extern void note_changes_behind(NodePair *pair, const Macro *macro);

/* A rule's function. */
extern void compare_macros(NodePair *pair);

#endif
