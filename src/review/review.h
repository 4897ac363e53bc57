/*
 * review.h
 *		The arguments of a review, and what it works out before it reads a table.
 */
#ifndef DBT_STATE_REVIEW_H
#define DBT_STATE_REVIEW_H

#include "diff/diff.h"
#include "review/evidence.h"
#include "review/masks.h"
#include "select/evaluate.h"

typedef enum ReviewMethod
{
	REVIEW_BUILD,			/* compare the tables that dbt built */
	REVIEW_BUILD_AND_RERUN, /* and preview those that differ */
	REVIEW_PREVIEW			/* run the SQL, and read no table of CI */
} ReviewMethod;

/* The arguments that the review's functions share.  A pointer is NULL for a NULL. */
typedef struct ReviewRequest
{
	ReviewMethod method;
	const Jsonb *prod;
	const Jsonb *pr;
	const char *selector;
	const char *exclude;
	const Jsonb *schema_map;
	int64 sample;
	const Jsonb *run_results;
	Span given; /* since and until */
	const char *accept;
	bool wants_profiles; /* measure the columns that changed */
} ReviewRequest;

/* All that is known before a table is read.  It does not change once it is begun. */
typedef struct Review
{
	ReviewRequest request;
	Json schema_map;
	ManifestPair *manifests; /* as the impact pairs them */

	/* The project on CI's target, if pr came with that.  Otherwise pr is CI's own manifest. */
	const Manifest *built;

	Scope scope;		 /* for evaluating other selectors on pr */
	Selection selection; /* of selector and exclude */
	const Evidence *evidence;
	Impact *impact;
	const struct Acceptance *acceptance;
	const Masks *masks; /* NULL if nothing is masked */

	/* By the index of a pr node: the build limited it to some event times. */
	const bool *was_built_short;

	/* What unverified_var_readers gives, which takes a pass over the whole manifest. */
	const List *unverified_var_readers;

	/* The names of the settings by which CI's tables may be unlike what prod would build. */
	const List *other_settings;
	StrMap *shared_names; /* those that more than one node has */
	int settings_level;
} Review;

/*
 * Reads and checks the arguments, analyses the SQL and selects.  Raises for bad input.  Until
 * review_end, the session has the settings that prod was built under.
 */
extern const Review *review_begin(ReviewRequest request);
extern void review_end(const Review *review);

/*
 * May the document quote an error's message?  It may if the caller asks for samples, unless the
 * message could hold personal data.  The node is pr's, or NULL if it is not known.
 */
extern bool may_quote_errors(const Review *review, const DbtNode *node);

static inline bool
is_selected(const Review *review, const DbtNode *node)
{
	return node_set_has(review->selection.set, node->index);
}

/* Does state:impacted select it? */
static inline bool
is_changed(const Review *review, const DbtNode *node)
{
	return change_reasons(review->manifests, node) != 0;
}

/* The node's name, or its unique_id if that is ambiguous or neither manifest has the node. */
extern char *display_name(const Review *review, Str unique_id);

/* For a selection that the caller did not ask for as such, whose warnings would mislead. */
extern Selection select_quietly(Scope scope, const char *selector);

/* The selected models, seeds and snapshots, as DbtNodes in the order of their ids. */
extern List *selected_models(const Review *review);

/* The node as CI's target has it.  NULL if that disables it. */
extern const DbtNode *version_in_ci(const Review *review, const DbtNode *node);

/* Does CI's target make a relation or a function for it? */
extern bool is_built_in_ci(const Review *review, const DbtNode *node);

/* The same node in prod.  NULL if it is new, or disabled there. */
extern const DbtNode *version_in_prod(const Review *review, const DbtNode *node);

#endif
