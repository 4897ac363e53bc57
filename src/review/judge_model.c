/*
 * judge_model.c
 *		The findings that come from comparing one model.
 */
#include "postgres.h"

#include "review/blame.h"
#include "review/judge.h"
#include "review/options.h"

/* The judging of one model. */
typedef struct Hearing
{
	const Judgement *judgement;
	const Review *review;
	const ModelResult *result;
	List *findings;
} Hearing;

static void
find(Hearing *hearing, FindingKind kind, const char *cause)
{
	MemoryContext caller = MemoryContextSwitchTo(hearing->judgement->context);

	hearing->findings =
		lappend(hearing->findings, make_finding(kind, hearing->result->node->identity.unique_id,
												hearing->judgement->names, cause));
	MemoryContextSwitchTo(caller);
}

/* Says what is lacking unless this code built the model, or was just run. */
static bool
require_proof(Hearing *hearing)
{
	const ModelResult *result = hearing->result;
	const Review *review = hearing->review;
	const char *cause = describe_missing_proof(review->evidence, result->node);

	if (result->is_previewed)
		return true;
	switch (build_of(review->evidence, result->node).state)
	{
		case BUILD_PROVEN:
			return true;
		case BUILD_FAILED:
		case BUILD_SKIPPED:
			break; /* judge_project names these */
		case BUILD_TOPPED_UP:
			find(hearing, FINDING_STALE_ROWS, cause);
			break;
		default:
			if (impact_on(review->manifests, result->node) == REASON_UNVERIFIABLE)
				find(hearing, FINDING_LARGE_SEED, NULL);
			else
				find(hearing, FINDING_NO_EVIDENCE, cause);
	}
	return false;
}

static char *
describe_rows_left_out(const DiffSummary *summary)
{
	List *parts = NIL;

	foreach_side(side)
		if (summary->unexcused[side] > 0)
			parts =
				lappend(parts, psprintf(INT64_FORMAT " %s only in %s", summary->unexcused[side],
										summary->unexcused[side] == 1 ? "row is" : "rows are",
										side == PROD ? "prod" : "CI"));
	return join_words(parts, ", and ");
}

/* Otherwise an edit could hide behind an option that comes with it. */
static void
judge_options(Hearing *hearing)
{
	const ModelResult *result = hearing->result;
	const DiffSummary *summary = &result->summary;
	const DbtNode *previous = version_in_prod(hearing->review, result->node);
	List *loosened = loosened_options(previous, result->node);
	int64 excused_rows = summary->outside[PROD] + summary->outside[CI] -
						 summary->unexcused[PROD] - summary->unexcused[CI];
	List *causes = NIL;

	if (!is_affected(hearing->review->impact, result->node))
		return;
	if (loosened != NIL)
		causes = lappend(causes, psprintf("it sets %s", join_words(loosened, ", ")));
	if (result->event_time && excused_rows > 0 && brings_new_window(previous, result->node))
		causes = lappend(
			causes, psprintf("its new window on \"%s\" leaves rows out", result->event_time));
	if (causes != NIL)
		find(hearing, FINDING_CHECK_LOOSENED, join_words(causes, ", and "));
}

static Standing
judge_comparison(Hearing *hearing)
{
	const ModelResult *result = hearing->result;
	const DiffSummary *summary = &result->summary;
	const List *unexpected = unexpected_columns(hearing->review, result);

	judge_options(hearing);
	if (unexpected != NIL)
		find(hearing, FINDING_UNEXPECTED_COLUMNS,
			 psprintf("\"%s\"", join_words(unexpected, "\", \"")));
	if (summary->row_security_hides[PROD] || summary->row_security_hides[CI])
	{
		find(hearing, FINDING_ROWS_HIDDEN, NULL);
		return STANDING_UNCHECKED;
	}
	if (summary->status == DIFF_IDENTICAL)
		return STANDING_SAME;
	if (!result->is_previewed && is_data_that_moved(hearing->review, result))
	{
		find(hearing, FINDING_DATA_MOVED, NULL);
		return STANDING_DATA_MOVED;
	}
	if (summary->status == DIFF_NO_OVERLAP)
	{
		find(hearing, FINDING_NO_OVERLAP, NULL);
		return STANDING_UNCHECKED;
	}

	if (summary->status == DIFF_DIFFERENT)
		find(hearing, FINDING_DATA_DIFFERS, NULL);
	if (summary->status != DIFF_DIFFERENT ||
		summary->unexcused[PROD] + summary->unexcused[CI] > 0)
		find(hearing, FINDING_ROWS_LEFT_OUT, describe_rows_left_out(summary));
	return STANDING_DIFFERS;
}

/* The analysis is proof enough, so only a build that failed or a sound comparison adds to it.
 */
static bool
needs_no_build(const Review *review, const ModelResult *result)
{
	if (result->status == MODEL_REMOVED || result->status == MODEL_EPHEMERAL ||
		result->status == MODEL_BUILD_FAILED || !is_proven_unaffected(review, result->node))
		return false;
	return result->status != MODEL_COMPARED ||
		   build_of(review->evidence, result->node).state != BUILD_PROVEN ||
		   result->summary.row_security_hides[PROD] || result->summary.row_security_hides[CI];
}

static Standing
standing_of(Hearing *hearing)
{
	const ModelResult *result = hearing->result;

	if (needs_no_build(hearing->review, result))
		return STANDING_SPARED;
	switch (result->status)
	{
		case MODEL_REMOVED:
		case MODEL_EPHEMERAL:
			return STANDING_ONE_SIDED;
		case MODEL_NEW:
			return require_proof(hearing) ? STANDING_ONE_SIDED : STANDING_UNCHECKED;
		case MODEL_COMPARED:
			return require_proof(hearing) ? judge_comparison(hearing) : STANDING_UNCHECKED;
		case MODEL_MISSING_IN_PROD:
			require_proof(hearing);
			find(hearing, FINDING_MISSING_IN_PROD, joined_notes(result));
			break;
		case MODEL_KNOWN_IDENTICAL:
			return STANDING_SAME;
		case MODEL_NOT_PREVIEWED:
			find(hearing, FINDING_NOT_PREVIEWED, joined_notes(result));
			break;
		case MODEL_BUILD_FAILED:
			require_proof(hearing);
			break;
		case MODEL_NOT_BUILT:
			if (require_proof(hearing))
				find(hearing, FINDING_NOT_COMPARED, joined_notes(result));
			break;
		default:
			find(hearing, FINDING_NOT_COMPARED, joined_notes(result));
	}
	return STANDING_UNCHECKED;
}

Standing
judge_model(const Judgement *judgement, const ModelResult *result, List **findings)
{
	Hearing hearing = {judgement, judgement->review, result, NIL};
	Standing standing = standing_of(&hearing);

	*findings = hearing.findings;
	return standing;
}
