/*
 * assessment.h
 *		From what changed, what was built and how the tables compare, to standings and findings.
 */
#ifndef DBT_STATE_REVIEW_ASSESSMENT_H
#define DBT_STATE_REVIEW_ASSESSMENT_H

#include "preview/built_tables.h"
#include "review/findings.h"
#include "review/result.h"
#include "review/review.h"

/* In place of a unique_id, for a finding that concerns no one node. */
#define WHOLE_PROJECT ((Str) {"", 0})

/* The size of a difference in columns alone: above 0, and less than one row of any table. */
#define SIZE_OF_COLUMN_CHANGE 1e-30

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

/* Is it proven that the pull request leaves the data as it is? */
static inline bool
keeps_its_data(Standing standing)
{
	return standing == STANDING_SAME || standing == STANDING_DATA_MOVED ||
		   standing == STANDING_SPARED;
}

/* What a review keeps of a model.  A node that is not selected has only its standing. */
typedef struct AssessedModel
{
	const DbtNode *node;
	Standing standing;
	Json result;	/* from model_result_to_json */
	Json preview;	/* the result of a rerun; missing if there was none */
	List *findings; /* which a rerun may yet revise */

	bool is_compared;		 /* or known to be identical */
	bool was_run;			 /* as in a ModelResult, or both sides were */
	bool needs_rerun;		 /* a preview could change its standing */
	bool is_built_otherwise; /* so only a preview can give it a standing */
	bool awaits_rerun;		 /* it would pass, but was built under other settings */

	/* These are set only if its rows were compared. */
	const char *columns_in_ci;	/* their names and types as one text */
	bool left_rows_out;			/* by its window */
	bool has_overlooked_effect; /* see blame.h */
	int64 rows_only_in_prod;	/* in the window or not */
	float8 size; /* the share of its rows that differ, or SIZE_OF_COLUMN_CHANGE */
} AssessedModel;

typedef struct Assessment
{
	const Review *review;
	MemoryContext context;	/* it outlasts the comparison of each model */
	NodeSet downstream;		/* the changed nodes, and all below them */
	AssessedModel *by_node; /* by the index of a pr node */
	List *models;			/* the AssessedModels that are selected or removed */
	List *findings;
} Assessment;

static inline Standing
standing_of(const Assessment *assessment, const DbtNode *node)
{
	return assessment->by_node[node->index].standing;
}

/* ---- assessment.c ---- */

/* Compares the models by the review's method, and assesses them and the rest of the project. */
extern const Assessment *assess_review(const Review *review);

/* Appends a Finding to the list, and returns it.  The cause may be NULL. */
extern Finding *append_finding(const Review *review, List **findings, FindingKind kind,
							   Str unique_id, const char *cause);

/* The same for the assessment's own list. */
extern Finding *add_finding(Assessment *assessment, FindingKind kind, Str unique_id,
							const char *cause);

/* ---- assess_model.c ---- */

/* The result is in the assessment's memory context. */
extern AssessedModel *assess_model(const Assessment *assessment, const ModelResult *result);

/* ---- rerun.c ---- */

/*
 * Revises the models that need it, as far as dbt_state.rerun_timeout allows.  Unless the method
 * has a rerun, that only clears the unedited models whose parents' tables are exactly prod's.
 * "tables" comes from find_built_tables.  Returns, by the index of a pr node, whether its two
 * versions came out exactly the same.
 */
extern const bool *rerun_models(Assessment *assessment, BuiltTables *tables);

/* ---- Once the models have their standings, in this order ---- */

/* What no table shows, and each change that nothing has cleared. */
extern void assess_project(Assessment *assessment);

/* The readers of a changed model, where no comparison shows what it does to them. */
extern void assess_readers(Assessment *assessment);

/* What can fail the deploy, as the manifests show and as pr's member "rehearsal" does. */
extern void assess_deploy(Assessment *assessment);
extern void assess_rehearsal(Assessment *assessment);

#endif
