/*
 * findings.h
 *		What a review can find, and what each kind of finding does to the verdict.
 */
#ifndef DBT_STATE_FINDINGS_H
#define DBT_STATE_FINDINGS_H

#include "util/spelling.h"
#include "util/json.h"

/* From the worst to the best.  A review gets the worst that any of its findings asks for. */
typedef enum ReviewVerdict
{
	VERDICT_BUILD_FAILED,
	VERDICT_DIFFERENCES_FOUND,
	VERDICT_NOT_FULLY_CHECKED,
	VERDICT_DIFFERENCES_ACCEPTED,
	VERDICT_NO_DATA_DIFFERENCES,
	VERDICT_NO_MODELS_TO_COMPARE,
	VERDICT_NO_CHANGES
} ReviewVerdict;

/* By ReviewVerdict, and ended by NULL. */
extern const char *const verdict_names[];

static inline bool
verdict_passes(ReviewVerdict verdict)
{
	return verdict >= VERDICT_DIFFERENCES_ACCEPTED;
}

/* In the order in which a review lists them. */
typedef enum FindingKind
{
	FINDING_NODE_FAILED,
	FINDING_BROKEN,
	FINDING_DEFERRAL_PROBLEM,
	FINDING_STEP_FAILED,
	FINDING_SKIPPED,

	FINDING_NEEDS_REFRESH,
	FINDING_CHANGE_IGNORED,
	FINDING_HISTORY_LOST,
	FINDING_VIEW_DROPPED,
	FINDING_ROWS_REPEATED,
	FINDING_MISSING_REF,
	FINDING_DATA_DIFFERS,
	FINDING_ROWS_LEFT_OUT,
	FINDING_MODEL_ADDED,
	FINDING_MODEL_REMOVED,
	FINDING_MODEL_NOW_EPHEMERAL,
	FINDING_DEFAULT_SELECTOR,
	FINDING_MODEL_MOVED,
	FINDING_CONTRACT_BROKEN,
	FINDING_AUDIT_ERROR,

	FINDING_SAME_INVOCATION,
	FINDING_NO_EVIDENCE,
	FINDING_STALE_ROWS,
	FINDING_NOT_SELECTED,
	FINDING_NOT_COMPARED,
	FINDING_NOT_PREVIEWED,
	FINDING_ROWS_HIDDEN,
	FINDING_NOT_REHEARSED,
	FINDING_OTHER_SETTINGS,
	FINDING_UNFINISHED_DEPLOY,
	FINDING_NO_OVERLAP,
	FINDING_MISSING_IN_PROD,
	FINDING_DOWNSTREAM_NOT_COMPARED,
	FINDING_UNDECLARED_READ,
	FINDING_INCREMENTAL_BRANCH,
	FINDING_TARGET_BRANCH,
	FINDING_NAMING_MACRO,
	FINDING_CHECK_LOOSENED,
	FINDING_PROJECT_HOOK,
	FINDING_VARS,
	FINDING_FLAGS,
	FINDING_LARGE_SEED,
	FINDING_UNKNOWN_NODE,

	FINDING_REFRESHED,
	FINDING_OLD_ROWS_KEPT,
	FINDING_ONLY_PREVIEWED,
	FINDING_OLD_BASELINE,
	FINDING_UNEXPECTED_COLUMNS,
	FINDING_DATA_MOVED,
	FINDING_NOT_RUN,
	FINDING_AUDIT_WARNING
} FindingKind;

#define FINDING_KIND_COUNT (FINDING_AUDIT_WARNING + 1)

/* What all findings of one kind have in common. */
typedef struct FindingRule
{
	const char *name;	   /* the "kind" in a document */
	ReviewVerdict verdict; /* the best that a review with such a finding can get */
	bool can_be_accepted;
	const char *title;	/* in Markdown, with no full stop */
	const char *remedy; /* in Markdown; what to do other than accept it, or NULL */
} FindingRule;

/* By FindingKind. */
extern const FindingRule finding_rules[FINDING_KIND_COUNT];

/* Raises if there is no kind of that name. */
extern FindingKind finding_kind_named(Str name);

typedef struct Finding
{
	FindingKind kind;
	const char *unique_id; /* NULL if it concerns the project as a whole */
	const char *name;	   /* of that node, as a report shows it */
	const char *cause;	   /* plain text, which may hold the user's */
	const char *line;	   /* what to add to the node's code; NULL if there is nothing */
	bool is_accepted;
} Finding;

/* The cause may be NULL, and is copied.  The node is named by its unique_id, if it has one. */
extern Finding *make_finding(FindingKind kind, Str unique_id, const char *cause);

/* Does it keep the review from passing?  One that was accepted does not. */
extern bool finding_blocks(const Finding *finding);

/* Its unique_id, or else the name of its kind, such as "vars". */
extern const char *term_that_accepts(const Finding *finding);

/* The worst of "if_clean" and the verdicts that the Findings ask for. */
extern ReviewVerdict verdict_of_findings(const List *findings, ReviewVerdict if_clean);

/* Raises unless the value is a review's document. */
extern ReviewVerdict verdict_of_document(Json document);

/* Sorts the list by kind and then by id, and gives the "findings" of a review's document. */
extern Json findings_to_json(List *findings);

/* The reverse of that.  Raises for an unknown kind, or a member of the wrong type. */
extern List *findings_from_json(Json array);

#endif
