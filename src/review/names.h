/*
 * names.h
 *		What a review calls a node: its name, unless two share that.
 */
#ifndef DBT_STATE_NAMES_H
#define DBT_STATE_NAMES_H

#include "state/state.h"

typedef struct NodeNames NodeNames;

extern const NodeNames *node_names_of(const ManifestPair *manifests);

/* The unique_id itself if the name is ambiguous, or if neither manifest has the node. */
extern char *display_name(const NodeNames *names, Str unique_id);

#endif
