/*
 * runnable.h
 *		A node's SELECT, for a caller that runs it in place of a build.
 */
#ifndef DBT_STATE_RUNNABLE_H
#define DBT_STATE_RUNNABLE_H

#include "impact/impact.h"

/*
 * Why running the node's SELECTs would not show what the pull request does to its relation, or
 * NULL.  Takes a node of pr.  It says nothing of the node's parents, ephemeral ones included.
 */
extern const char *why_not_runnable(Impact *impact, const DbtNode *node);

/*
 * Does the node run the same SQL as in prod, but for comments and layout, with the same config
 * and hooks?  If so, only what it reads can make it differ.
 */
extern bool is_unedited(Impact *impact, const DbtNode *node);

/* Is it unedited, and can the pull request reach it only through what its SQL and refs name? */
extern bool follows_from_inputs(Impact *impact, const DbtNode *node);

/* Can a hook that changed write to the node, or to what it uses? */
extern bool is_in_reach_of_changed_hook(const Impact *impact, const DbtNode *node);

/* Can something reach the node past its parents' rows, such as another node's hook? */
extern bool has_own_doubt(const Impact *impact, const DbtNode *node);

/* Could the node's result depend on the order of its parents' rows, on either side? */
extern bool can_tell_order(Impact *impact, const DbtNode *node);

/* In place of a parent.  A named tuplestore has no schema. */
typedef struct Substitute
{
	const char *schema;
	const char *name;
} Substitute;

/*
 * Where the caller has a parent's rows.  With no name, the relation that is built is read,
 * which is prod's if that exists.  The parent is a node of the side that the SELECT is for.
 */
typedef Substitute (*ParentNamer)(const DbtNode *parent, void *argument);

/*
 * The text of one plain SELECT, with its ephemeral models inside it.  The side is impact_prod
 * or impact_pr, and must have the node, which is pr's.  Only for a node that is runnable.
 */
extern char *runnable_select(Impact *impact, Project *side, const DbtNode *node,
							 ParentNamer name_parent, void *argument);

#endif
