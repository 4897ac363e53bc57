/*
 * judge.h
 *		From what changed, what was built and how the tables compare, to findings.
 */
#ifndef DBT_STATE_JUDGE_H
#define DBT_STATE_JUDGE_H

#include "review/findings.h"
#include "review/names.h"
#include "review/result.h"
#include "review/review.h"

/* Where a node stands.  Each starts as unchecked, and only evidence moves it. */
typedef enum Standing
{
	STANDING_UNCHECKED,
	STANDING_SAME,		 /* this code built it, and it equals prod's */
	STANDING_DIFFERS,	 /* and it does not, perhaps because of the pull request */
	STANDING_DATA_MOVED, /* and it does not, but the pull request is not the cause */
	STANDING_SPARED,	 /* its SQL shows that it needs no build */
	STANDING_ONE_SIDED	 /* there are no two relations: it is new, removed or ephemeral */
} Standing;

extern const char *const standing_names[];

typedef struct Judgement
{
	const Review *review;
	const NodeNames *names;
	MemoryContext context;
	NodeSet changed;			 /* what state:impacted selects */
	Standing *standings;		 /* by the index of a pr node */
	bool *has_overlooked_effect; /* likewise; see blame.h */
	List *findings;
} Judgement;

extern Judgement *judgement_begin(const Review *review);

/* These copy the cause.  An empty unique_id stands for the whole project.  "names" may be NULL.
 */
extern Finding *make_finding(FindingKind kind, Str unique_id, const NodeNames *names,
							 const char *cause);
extern void add_finding(Judgement *judgement, FindingKind kind, Str unique_id,
						const char *cause);

/* judge_model.c: for each model that was selected or removed.  It records nothing. */
extern Standing judge_model(const Judgement *judgement, const ModelResult *result,
							List **findings);

/* judge_project.c: once, after the standings of the models are in. */
extern void judge_project(Judgement *judgement);

#endif
