/*
 * listed_macros.h
 *		Which macros changed, and which nodes call one by the lists in the manifest, as dbt sees
 * it.
 */
#ifndef DBT_STATE_LISTED_MACROS_H
#define DBT_STATE_LISTED_MACROS_H

#include "state/pair.h"

typedef struct ListedMacros ListedMacros;

extern ListedMacros *listed_macros_find(const Manifest *prod, const Manifest *pr);

/* The Macros that were added, edited or removed, each as pr has it or else as prod did. */
extern List *changed_macros(const ListedMacros *macros);

/* By the index of a macro of pr: does some node call it, at any depth?  Some macro changed. */
extern const bool *macros_called_by_nodes(const ListedMacros *macros);

/* Notes the macro as a difference, with both of its texts. */
extern void note_macro(NodePair *pair, const Macro *macro);

/* A rule's function. */
extern void compare_listed_macros(NodePair *pair);

#endif
