/*
 * assess_model.c
 *		The standing and the findings that come from comparing one model.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "review/blame.h"
#include "review/evidence.h"
#include "review/assessment.h"
#include "review/options.h"
#include "review/document.h"
#include "util/json_builder.h"

/* The assessing of one model. */
typedef struct ModelAssessment
{
	const Review *review;
	const ModelResult *result;
	AssessedModel *assessed;
} ModelAssessment;

static Finding *
note_finding(ModelAssessment *model, FindingKind kind, const char *cause)
{
	return append_finding(model->review, &model->assessed->findings, kind,
						  model->result->node->identity.unique_id, cause);
}

/*
 * Returns true if this code built the model, or a preview has just run it.  Otherwise a finding
 * says what is lacking.
 */
static bool
require_proof(ModelAssessment *model)
{
	const ModelResult *result = model->result;
	const Review *review = model->review;
	const char *cause = describe_missing_proof(review->evidence, result->node);

	if (result->is_previewed)
		return true;
	switch (build_of(review->evidence, result->node).state)
	{
		case BUILD_PROVEN:
			return true;
		case BUILD_FAILED:
		case BUILD_SKIPPED:
			break; /* assess_project names these */
		case BUILD_TOPPED_UP:
			note_finding(model, FINDING_STALE_ROWS, cause);
			break;
		default:
			if (change_reasons(review->manifests, result->node) == REASON_UNVERIFIABLE)
				note_finding(model, FINDING_LARGE_SEED, NULL);
			else
				note_finding(model, FINDING_NO_EVIDENCE, cause);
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

/* An option that overlooks differences needs approval if an edit could hide behind it. */
static void
assess_options(ModelAssessment *model)
{
	const ModelResult *result = model->result;
	const DiffSummary *summary = &result->summary;
	const DbtNode *previous = version_in_prod(model->review, result->node);
	List *loosened = loosened_options(previous, result->node);
	int64 excused_rows = summary->outside[PROD] + summary->outside[CI] -
						 summary->unexcused[PROD] - summary->unexcused[CI];
	List *causes = NIL;

	if (!is_affected(model->review->impact, result->node))
		return;
	if (loosened != NIL)
		causes = lappend(causes, psprintf("it sets %s", join_words(loosened, ", ")));
	if (result->event_time && excused_rows > 0 && brings_new_window(previous, result->node))
		causes = lappend(
			causes, psprintf("its new window on \"%s\" leaves rows out", result->event_time));
	if (causes != NIL)
		note_finding(model, FINDING_CHECK_LOOSENED, join_words(causes, ", and "));
}

/* Why the stamp cannot be right that CI's table was dropped before the run, or NULL. */
static const char *
sign_of_earlier_rows(const Review *review, const ModelResult *result)
{
	Build build = build_of(review->evidence, result->node);
	int64 rows = result->summary.rows[CI] + result->summary.outside[CI];

	if (result->is_previewed || !rests_on_stamp(review->evidence, result->node))
		return NULL;
	if (node_is_microbatch(result->node))
		return skips_first_batches(build, result->node) ? "the run left out its first batches" :
														  NULL;
	if (node_hooks(result->node) == NIL && json_is_set(rows_written(build.outcome)) &&
		(float8) rows > json_to_float(rows_written(build.outcome)))
		return "it has more rows than the run wrote";
	return NULL;
}

static void
note_difference_in_data(ModelAssessment *model)
{
	const List *others = model->result->unaccepted_columns;
	const char *cause =
		others ? psprintf("also in %s, beside the accepted columns", quoted_words(others)) :
				 NULL;

	note_finding(model, FINDING_DATA_DIFFERS, cause)->is_accepted =
		model->result->differs_as_accepted;
}

/* Takes a model that was compared, and that this code is proven to have built. */
static Standing
assess_comparison(ModelAssessment *model)
{
	const ModelResult *result = model->result;
	const DiffSummary *summary = &result->summary;
	const List *unexpected = unexpected_columns(model->review, result);
	const char *sign = sign_of_earlier_rows(model->review, result);

	if (sign)
	{
		note_finding(model, FINDING_STALE_ROWS, sign);
		return STANDING_UNCHECKED;
	}
	assess_options(model);
	if (unexpected != NIL)
		note_finding(model, FINDING_UNEXPECTED_COLUMNS, quoted_words(unexpected));
	if (summary->row_security_hides[PROD] || summary->row_security_hides[CI])
	{
		note_finding(model, FINDING_ROWS_HIDDEN, NULL);
		return STANDING_UNCHECKED;
	}
	if (summary->status == DIFF_IDENTICAL)
		return STANDING_SAME;

	/* Where CI's own manifest is given, a rerun is to be had, and the analysis is not enough.
	 */
	if (!result->is_previewed && model->review->built == NULL &&
		is_data_that_moved(model->review, result))
	{
		note_finding(model, FINDING_DATA_MOVED, NULL);
		return STANDING_DATA_MOVED;
	}
	if (result->differs_as_accepted)
	{
		note_difference_in_data(model);
		return STANDING_DIFFERS;
	}
	if (summary->status == DIFF_NO_OVERLAP)
	{
		note_finding(model, FINDING_NO_OVERLAP, NULL);
		return STANDING_UNCHECKED;
	}

	if (summary->status == DIFF_DIFFERENT)
		note_difference_in_data(model);
	if (summary->status != DIFF_DIFFERENT ||
		summary->unexcused[PROD] + summary->unexcused[CI] > 0)
		note_finding(model, FINDING_ROWS_LEFT_OUT, describe_rows_left_out(summary));
	return STANDING_DIFFERS;
}

/*
 * Does the model pass on the analysis alone?  That is proof enough, so a missing or unsound
 * comparison does not count against it.  A failed build or a sound comparison still counts.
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

/* CI must still have built what it can, since only that runs the tests. */
static void
assess_model_built_otherwise(ModelAssessment *model)
{
	const DbtNode *node = model->result->node;
	UnseenEdit unseen = code_edit_in(model->review->impact, node).unseen;

	if (is_built_in_ci(model->review, node) && !require_proof(model))
		return;

	/* assess_project names an unseen edit, which no rerun can settle. */
	if (unseen.cause && !unseen.is_in_later_runs)
		return;
	note_finding(model, FINDING_TARGET_BRANCH, joined_notes(model->result));
	model->assessed->is_built_otherwise = model->assessed->needs_rerun = true;
}

/* Where this leaves a model unchecked, a finding of its own or of assess_project blocks. */
static Standing
find_standing(ModelAssessment *model)
{
	const ModelResult *result = model->result;

	if (needs_no_build(model->review, result))
		return STANDING_SPARED;
	switch (result->status)
	{
		case MODEL_REMOVED:
		case MODEL_EPHEMERAL:
			return STANDING_ONE_SIDED;
		case MODEL_NEW:
			return require_proof(model) ? STANDING_ONE_SIDED : STANDING_UNCHECKED;
		case MODEL_COMPARED:
			return require_proof(model) ? assess_comparison(model) : STANDING_UNCHECKED;
		case MODEL_MISSING_IN_PROD:
			require_proof(model);
			note_finding(model, FINDING_MISSING_IN_PROD, joined_notes(result));
			break;
		case MODEL_BUILT_OTHERWISE:
			assess_model_built_otherwise(model);
			break;
		case MODEL_KNOWN_IDENTICAL:
			if (result->was_run)
				assess_options(model);
			return STANDING_SAME;
		case MODEL_NOT_PREVIEWED:
			note_finding(model, FINDING_NOT_PREVIEWED, joined_notes(result));
			break;
		case MODEL_BUILD_FAILED:
			require_proof(model);
			break;
		case MODEL_NOT_BUILT:
			if (require_proof(model))
				note_finding(model, FINDING_NOT_COMPARED, joined_notes(result));
			break;
		default:
			note_finding(model, FINDING_NOT_COMPARED, joined_notes(result));
	}
	return STANDING_UNCHECKED;
}

/* Rows outside the window count as differing, unless they are excused. */
static float8
share_that_differs(const DiffSummary *summary)
{
	int64 rows = Max(summary->rows[PROD] + summary->unexcused[PROD],
					 summary->rows[CI] + summary->unexcused[CI]);
	int64 identical = summary->rows_by_status[ROW_IDENTICAL];

	if (summary->status == DIFF_IDENTICAL || summary->status == DIFF_NO_OVERLAP)
		return 0;
	return rows > identical ? (float8) (rows - identical) / (float8) rows :
							  SIZE_OF_COLUMN_CHANGE;
}

/*
 * Would a preview add to the comparison?  It can clear a model whose tables differ.  For one
 * that passes only on an excuse, it looks at the rows that the excuse covers.
 */
static bool
can_rerun_decide(const Review *review, const ModelResult *result, Standing standing)
{
	if (result->is_previewed || standing == STANDING_UNCHECKED)
		return false;
	if (!is_affected(review->impact, result->node))
		return standing == STANDING_DIFFERS && review->built != NULL;
	return standing != STANDING_SAME || result->summary.outside[CI] > 0 ||
		   review->other_settings != NIL;
}

static int
compare_cstrings(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}

static char *
describe_columns_in_ci(const DiffSummary *summary)
{
	List *columns = NIL;
	ListCell *cell;

	foreach(cell, summary->columns->all)
	{
		const Column *column = lfirst(cell);

		if (column->numbers[CI] != 0)
			columns = lappend(columns, psprintf("%s %s", quote_identifier(column->name),
												column->type_names[CI]));
	}
	list_sort(columns, compare_cstrings);
	return join_words(columns, ", ");
}

static void
keep_comparison(const Review *review, const ModelResult *result, AssessedModel *model)
{
	const DiffSummary *summary = &result->summary;

	model->columns_in_ci = describe_columns_in_ci(summary);
	model->rows_only_in_prod = summary->rows_by_status[ROW_REMOVED] + summary->outside[PROD];
	model->left_rows_out = summary->outside[PROD] + summary->outside[CI] > 0;
	model->size = share_that_differs(summary);
	model->needs_rerun = can_rerun_decide(review, result, model->standing);
	model->awaits_rerun = model->needs_rerun && model->standing != STANDING_DIFFERS &&
						  review->other_settings != NIL;
	model->has_overlooked_effect = has_overlooked_effect(review, result);
}

AssessedModel *
assess_model(const Assessment *assessment, const ModelResult *result)
{
	Json json = model_result_to_json(result);
	bool is_compared = result->status == MODEL_COMPARED;
	MemoryContext scratch = MemoryContextSwitchTo(assessment->context);
	AssessedModel *model = palloc(sizeof(AssessedModel));

	*model =
		(AssessedModel){.node = result->node,
						.result = json_copy(json),
						.preview = MISSING_JSON,
						.is_compared = is_compared || result->status == MODEL_KNOWN_IDENTICAL,
						.was_run = result->was_run || (result->is_previewed && is_compared)};
	model->standing = find_standing(&(ModelAssessment){assessment->review, result, model});
	if (is_compared)
		keep_comparison(assessment->review, result, model);
	MemoryContextSwitchTo(scratch);
	return model;
}
