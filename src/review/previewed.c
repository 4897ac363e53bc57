/*
 * previewed.c
 *		Comparing the models of a review by what their SQL gives now, with no build.
 */
#include "postgres.h"

#include "preview/preview.h"
#include "review/compare.h"
#include "review/error_text.h"
#include "review/previewed.h"
#include "state/changes.h"
#include "util/subtransaction.h"

typedef struct PreviewComparison
{
	const Review *review;
	ResultReader reader;
	void *argument;

	/* Of the model at hand. */
	const PreviewedModel *model;
	ModelResult result;
} PreviewComparison;

static void
attempt_comparison(void *argument)
{
	PreviewComparison *comparison = argument;
	const PreviewedModel *model = comparison->model;
	ModelSides sides = {.queries = {model->queries[PROD], model->queries[CI]},
						.columns = {model->columns[PROD], model->columns[CI]}};

	compare_sides(comparison->review, &sides, &comparison->result);
	comparison->result.summary.row_security_hides[CI] = model->row_security_hides;
}

static void
conclude(ModelResult *result, ModelStatus status, const char *note)
{
	result->status = status;
	result->notes = NIL;
	add_note(result, note);
}

static void
compare_results(PreviewComparison *comparison)
{
	ModelResult *result = &comparison->result;
	const ErrorData *error = try_and_roll_back(attempt_comparison, comparison);

	if (error)
		conclude(result, MODEL_ERROR,
				 describe_error(error, may_quote_errors(comparison->review, result->node)));
	else if (comparison->model->row_security_hides)
		add_note(result, "row security hides rows of what it reads");
}

static void
read_previewed_model(const PreviewedModel *model, void *argument)
{
	PreviewComparison *comparison = argument;
	const Review *review = comparison->review;
	const DbtNode *node = model->node;
	ModelResult *result = &comparison->result;

	comparison->model = model;
	*result = (ModelResult){.node = node, .is_previewed = true};
	if (node_is_ephemeral(node))
		result->status = MODEL_EPHEMERAL;
	else if (model->outcome == PREVIEW_FAILED)
		conclude(result, MODEL_ERROR,
				 model->error ?
					 psprintf("%s: %s", model->reason,
							  describe_error(model->error, may_quote_errors(review, node))) :
					 model->reason);
	else if (model->outcome == PREVIEW_NOT_POSSIBLE)
		conclude(result, MODEL_NOT_PREVIEWED, model->reason);
	else if (model->outcome == PREVIEW_NOT_NEEDED && model->row_security_hides)
		conclude(result, MODEL_NOT_PREVIEWED, "row security hides rows of what it reads");
	else if (model->outcome == PREVIEW_NOT_NEEDED &&
			 list_member_ptr(unverified_var_readers(review->comparison), node))
		conclude(result, MODEL_NOT_PREVIEWED,
				 "it reads a var, and one side has no compiled SQL for it");
	else if (model->outcome == PREVIEW_NOT_NEEDED)
		conclude(result, MODEL_KNOWN_IDENTICAL,
				 psprintf("it was not run, because %s", model->reason));
	else if (version_in_prod(review, node) == NULL)
		result->status = MODEL_NEW;
	else
		compare_results(comparison);
	comparison->reader(result, comparison->argument);
}

void
compare_previews(const Review *review, const List *nodes, ResultReader reader, void *argument)
{
	PreviewComparison comparison = {.review = review, .reader = reader, .argument = argument};

	preview_models(review->comparison, review->impact, nodes, read_previewed_model,
				   &comparison);
}

void
compare_previewed_models(const Review *review, ResultReader reader, void *argument)
{
	ListCell *cell;

	compare_previews(review, selected_models(review), reader, argument);
	foreach(cell, removed_nodes(review->comparison, NK_BUILT))
	{
		CHECK_FOR_INTERRUPTS();
		reader(
			&(ModelResult){.node = lfirst(cell), .status = MODEL_REMOVED, .is_previewed = true},
			argument);
	}
}
