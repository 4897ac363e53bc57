/*
 * branches.h
 *		Which parts of a template run only under some condition, and whether those were edited.
 */
#ifndef DBT_STATE_BRANCHES_H
#define DBT_STATE_BRANCHES_H

#include "state/conditions.h"

/* A template, with each token sorted by whether it is sure to run. */
typedef struct SplitTemplate SplitTemplate;

/* Takes CONDITION_EARLIER_RUN or CONDITION_TARGET. The result points into the code. */
extern SplitTemplate *split_template(Str code, Str package, const Conditions *conditions,
									 Condition condition);

/* The Mentions in the parts that a first build on CI's target may not run. */
extern List *mentions_in_branches(const SplitTemplate *template);

/* Do those parts hold this string, as ref('name') holds the name? */
extern bool branches_hold_string(const SplitTemplate *template, Str text);

/* Were those parts edited or moved?  Comments and the layout of the code do not count. */
extern bool branches_differ(const SplitTemplate *prod, const SplitTemplate *pr);

#endif
