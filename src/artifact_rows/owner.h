/*
 * owner.h
 *		Who answers for a node.
 */
#ifndef DBT_STATE_OWNER_H
#define DBT_STATE_OWNER_H

#include "artifact/manifest.h"

/* The name of the node's group.  It is not set if the node is in none. */
extern Json group_of(const DbtNode *node);

/*
 * Lists the owners as C strings, from the first of these that has any: meta.owner, that of a
 * table's source, config.owner, an exposure's owner, and the group's.
 */
extern List *owners_of(const Manifest *manifest, const DbtNode *node);

#endif
