/*
 * listed_macros.h
 *		Which macros changed, and which nodes call one by the lists in the manifest.
 */
#ifndef DBT_STATE_LISTED_MACROS_H
#define DBT_STATE_LISTED_MACROS_H

#include "state/node_pair.h"

typedef struct ListedMacros ListedMacros;

/* Compares the macros of the two manifests, which must outlive the result. */
extern ListedMacros *listed_macros_find(const Manifest *prod, const Manifest *pr);

/* The Macros that were added, edited or removed, each as pr has it or else as prod did. */
extern List *changed_macros(const ListedMacros *macros);

/*
 * By the index of a macro of pr: does some node call it, at any depth?  Call this only if some
 * macro changed.
 */
extern const bool *macros_called_by_nodes(const ListedMacros *macros);

/* Notes the macro as a difference, with both of its texts. */
extern void note_macro(NodePair *pair, const Macro *macro);

/* A rule's function. */
extern void compare_listed_macros(NodePair *pair);

#endif
