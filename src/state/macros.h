/*
 * macros.h
 *		Which macros changed, and which call a changed one at any depth.
 */
#ifndef DBT_STATE_MACROS_H
#define DBT_STATE_MACROS_H

#include "state/rules.h"

typedef struct MacroChanges MacroChanges;

extern MacroChanges *macro_changes_find(const Manifest *prod, const Manifest *pr);

extern void compare_macros(NodePair *pair);

#endif
