/*
 * fields.h
 *		The ways of comparing a field that the table of rules chooses from.
 */
#ifndef DBT_STATE_FIELDS_H
#define DBT_STATE_FIELDS_H

#include "state/pair.h"

/* These compare the field that the rule names. */
extern void compare_field(NodePair *pair);
extern void compare_path(NodePair *pair);
extern void compare_members(NodePair *pair);
extern void compare_timestamp(NodePair *pair);
extern void compare_overloads(NodePair *pair);
extern void compare_exports(NodePair *pair);

/* Always notes a difference.  It is the rule for a new node. */
extern void compare_existence(NodePair *pair);

/* Rules' functions for one field each. */
extern void compare_fqn(NodePair *pair);
extern void compare_parents(NodePair *pair);
extern void compare_exposure_parents(NodePair *pair);
extern void compare_source_location(NodePair *pair);

/* For other rules to build on.  Notes the field if it differs, once defaults are filled in. */
extern void compare_named_field(NodePair *pair, Field field);

/* The same for two values, which are noted as "parent.key". */
extern void compare_member(NodePair *pair, const char *parent, Str key, Json prod, Json pr);

#endif
