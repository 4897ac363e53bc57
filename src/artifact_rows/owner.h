/*
 * owner.h
 *		Who answers for a node.
 */
#ifndef DBT_STATE_OWNER_H
#define DBT_STATE_OWNER_H

#include "artifact/manifest.h"

/* Not set if it is in none. */
extern Json group_of(const DbtNode *node);

/* C strings: meta.owner, else config.owner, else an exposure's owner, else the group's. */
extern List *owners_of(const Manifest *manifest, const DbtNode *node);

#endif
