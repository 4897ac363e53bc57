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

/* In place of a unique_id, for a finding that concerns no one node. */
#define WHOLE_PROJECT ((Str) {"", 0})

#define NOT_COUNTED (-1)

/* Where a node stands.  Each starts as unchecked, and only evidence moves it. */
typedef enum Standing
{
	STANDING_UNCHECKED,
	STANDING_SAME,		 /* this code built it, and it equals prod's */
	STANDING_DIFFERS,	 /* this code built it, and it differs, perhaps by an edit */
	STANDING_DATA_MOVED, /* it differs, but the pull request is not the cause */
	STANDING_SPARED,	 /* its SQL, or its parents' rows, show that it needs no build */
	STANDING_ONE_SIDED	 /* there are no two relations: it is new, removed or ephemeral */
} Standing;

/* By Standing. */
extern const char *const standing_names[];

/* The findings and standings of a review, while they are collected. */
typedef struct Judgement
{
	const Review *review;
	const NodeNames *names;
	MemoryContext context;		 /* it outlasts the models, and holds the findings */
	NodeSet changed;			 /* what state:impacted selects */
	Standing *standings;		 /* by the index of a pr node */
	bool *has_overlooked_effect; /* by the same index; see blame.h */
	int64 *rows_only_in_prod;	 /* likewise; NOT_COUNTED unless its built table was compared */
	List *findings;
} Judgement;

/* Every node starts as unchecked.  The judgement lives in the current memory context. */
extern Judgement *judgement_begin(const Review *review);

/*
 * A Finding in the current memory context, with a copy of the cause, which may be NULL.  If
 * "names" is NULL, the node is called by its unique_id.
 */
extern Finding *make_finding(FindingKind kind, Str unique_id, const NodeNames *names,
							 const char *cause);

/* Adds such a Finding to the judgement, in the judgement's memory context. */
extern void add_finding(Judgement *judgement, FindingKind kind, Str unique_id,
						const char *cause);

/*
 * Gives the standing of a selected or removed model, and sets "findings" to a new list in the
 * judgement's memory context.  It records neither, because a rerun may yet revise them.
 */
extern Standing judge_model(const Judgement *judgement, const ModelResult *result,
							List **findings);

/*
 * Adds the findings that no table shows, and one for each change that nothing has cleared.
 * Call it once, after the standings of the models have been recorded.
 */
extern void judge_project(Judgement *judgement);

/* The last steps of judge_project, because they need the standing of each changed node. */
extern void judge_readers(Judgement *judgement);
extern void judge_deploy(Judgement *judgement);

/* The part of judge_deploy that goes by pr's member "rehearsal". */
extern void judge_rehearsal(Judgement *judgement);

#endif
