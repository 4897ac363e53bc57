/*
 * own_level.h
 *		What a node's most specific level puts into a config that dbt merges from several.
 */
#ifndef DBT_STATE_OWN_LEVEL_H
#define DBT_STATE_OWN_LEVEL_H

#include "artifact/node.h"

/*
 * For a grant that the node's own level adds to, as "+select" does, the lists of roles that it
 * can add: one for each arm of an inline "if".  A role is a C string, or NULL if it is
 * computed.  Returns NIL if the level does not add to the grant, or if it computes the whole
 * list.
 */
extern List *lists_added_to_grant(const DbtNode *node, Str privilege);

/* Does the node's config() call spell out a dictionary for this key, without this member? */
extern bool config_call_omits(const DbtNode *node, Str key, Str member);

#endif
