/*
 * judge_model.c
 *		The findings that come from comparing one model.
 */
#include "postgres.h"

#include "review/blame.h"
#include "review/judge.h"
#include "review/options.h"

static void
find(Judgement *judgement, const ModelResult *result, FindingKind kind, const char *cause)
{
	add_finding(judgement, kind, result->node->owner.id, cause);
}

/* Says what is lacking unless this code built the model. */
static bool
require_proof(Judgement *judgement, const ModelResult *result)
{
	const Review *review = judgement->review;
	const char *cause = describe_missing_proof(review->evidence, result->node);

	switch (build_of(review->evidence, result->node).state)
	{
		case BUILD_PROVEN:
			return true;
		case BUILD_FAILED:
		case BUILD_SKIPPED:
			break; /* judge_project names these */
		case BUILD_TOPPED_UP:
			find(judgement, result, FINDING_STALE_ROWS, cause);
			break;
		default:
			if (impact_on(review->comparison, result->node) == REASON_UNVERIFIABLE)
				find(judgement, result, FINDING_LARGE_SEED, NULL);
			else
				find(judgement, result, FINDING_NO_EVIDENCE, cause);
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

static void
judge_options(Judgement *judgement, const ModelResult *result)
{
	List *loosened =
		loosened_options(version_in_prod(judgement->review, result->node), result->node);

	if (loosened != NIL)
		find(judgement, result, FINDING_CHECK_LOOSENED,
			 psprintf("it sets %s", join_words(loosened, ", ")));
}

static Standing
judge_comparison(Judgement *judgement, const ModelResult *result)
{
	const DiffSummary *summary = &result->summary;
	const List *unexpected = unexpected_columns(judgement->review, result);

	judge_options(judgement, result);
	if (unexpected != NIL)
		find(judgement, result, FINDING_UNEXPECTED_COLUMNS,
			 psprintf("\"%s\"", join_words(unexpected, "\", \"")));
	if (summary->row_security_hides[PROD] || summary->row_security_hides[CI])
	{
		find(judgement, result, FINDING_ROWS_HIDDEN, NULL);
		return STANDING_UNCHECKED;
	}
	if (summary->status == DIFF_IDENTICAL)
		return STANDING_SAME;
	if (is_data_that_moved(judgement->review, result))
	{
		find(judgement, result, FINDING_DATA_MOVED, NULL);
		return STANDING_DATA_MOVED;
	}
	if (summary->status == DIFF_NO_OVERLAP)
	{
		find(judgement, result, FINDING_NO_OVERLAP, NULL);
		return STANDING_UNCHECKED;
	}

	if (summary->status == DIFF_DIFFERENT)
		find(judgement, result, FINDING_DATA_DIFFERS, NULL);
	if (summary->status != DIFF_DIFFERENT ||
		summary->unexcused[PROD] + summary->unexcused[CI] > 0)
		find(judgement, result, FINDING_ROWS_LEFT_OUT, describe_rows_left_out(summary));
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
standing_of(Judgement *judgement, const ModelResult *result)
{
	if (needs_no_build(judgement->review, result))
		return STANDING_SPARED;
	switch (result->status)
	{
		case MODEL_REMOVED:
		case MODEL_EPHEMERAL:
			return STANDING_ONE_SIDED;
		case MODEL_NEW:
			return require_proof(judgement, result) ? STANDING_ONE_SIDED : STANDING_UNCHECKED;
		case MODEL_COMPARED:
			return require_proof(judgement, result) ? judge_comparison(judgement, result) :
													  STANDING_UNCHECKED;
		case MODEL_MISSING_IN_PROD:
			require_proof(judgement, result);
			find(judgement, result, FINDING_MISSING_IN_PROD, joined_notes(result));
			break;
		case MODEL_BUILD_FAILED:
			require_proof(judgement, result);
			break;
		case MODEL_NOT_BUILT:
			if (require_proof(judgement, result))
				find(judgement, result, FINDING_NOT_COMPARED, joined_notes(result));
			break;
		default:
			find(judgement, result, FINDING_NOT_COMPARED, joined_notes(result));
	}
	return STANDING_UNCHECKED;
}

Standing
judge_model(Judgement *judgement, const ModelResult *result)
{
	Standing standing = standing_of(judgement, result);

	if (result->status != MODEL_REMOVED)
		judgement->standings[result->node->index] = standing;
	return standing;
}
