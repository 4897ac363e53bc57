/*
 * previewed.c
 *		Comparing the models of a review by what their SQL gives now, with no build.
 */
#include "postgres.h"

#include "review/compare.h"
#include "review/error_text.h"
#include "review/previewed.h"
#include "state/changes.h"
#include "util/subtransaction.h"

typedef struct PreviewPass
{
	const Review *review;
	PreviewRequest request; /* the caller's */
	ResultReader reader;

	/* Of the model at hand. */
	const PreviewedModel *model;
	ModelResult result;
} PreviewPass;

static void
attempt_comparison(void *argument)
{
	PreviewPass *pass = argument;
	const PreviewedModel *model = pass->model;
	ModelSides sides = {.queries = {model->queries[PROD], model->queries[CI]},
						.columns = {model->columns[PROD], model->columns[CI]}};

	compare_sides(pass->review, &sides, &pass->result);
	pass->result.summary.row_security_hides[CI] = model->row_security_hides;
}

/* Sets the status, and replaces all notes by this one. */
static void
conclude(ModelResult *result, ModelStatus status, const char *note)
{
	result->status = status;
	result->notes = NIL;
	add_model_note(result, note);
}

/* Compares the model's two held results.  An error becomes its status. */
static void
compare_results(PreviewPass *pass)
{
	ModelResult *result = &pass->result;
	const ErrorData *error = try_and_roll_back(attempt_comparison, pass);

	if (error)
		conclude(result, MODEL_ERROR,
				 describe_error(error, may_quote_errors(pass->review, result->node)));
	else if (pass->model->row_security_hides)
		add_model_note(result, "row security hides rows of what it reads");
}

/* A PreviewReader that makes a ModelResult of the model, and passes that on. */
static void
read_previewed_model(const PreviewedModel *model, void *argument)
{
	PreviewPass *pass = argument;
	const Review *review = pass->review;
	const DbtNode *node = model->node;
	ModelResult *result = &pass->result;

	pass->model = model;
	*result = (ModelResult){.node = node,
							.is_previewed = true,
							.was_run = model->outcome == PREVIEW_AS_CI_BUILT,
							.is_exactly_same = model->is_exactly_same};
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
			 list_member_ptr(review->unverified_var_readers, node))
		conclude(result, MODEL_NOT_PREVIEWED,
				 "it reads a var, and one side has no compiled SQL for it");
	else if (model->outcome == PREVIEW_NOT_NEEDED)
		conclude(result, MODEL_KNOWN_IDENTICAL,
				 psprintf("it was not run, because %s", model->reason));
	else if (model->outcome == PREVIEW_AS_CI_BUILT)
		conclude(result, MODEL_KNOWN_IDENTICAL, model->reason);
	else if (model->outcome == PREVIEW_AS_COMPARED)
		conclude(result, MODEL_AS_COMPARED, model->reason);
	else if (version_in_prod(review, node) == NULL)
		result->status = MODEL_NEW;
	else
		compare_results(pass);
	pass->reader(result, pass->request.argument);
}

void
compare_previews(const Review *review, PreviewRequest request, ResultReader reader)
{
	PreviewPass pass = {.review = review, .request = request, .reader = reader};

	request.reader = read_previewed_model;
	request.argument = &pass;
	preview_models(&request);
}

void
compare_previewed_models(const Review *review, ResultReader reader, void *argument)
{
	ListCell *cell;

	compare_previews(review,
					 (PreviewRequest){.impact = review->impact,
									  .wanted = selected_models(review),
									  .may_run = true,
									  .argument = argument},
					 reader);
	foreach(cell, removed_nodes(review->manifests, NK_BUILT))
	{
		CHECK_FOR_INTERRUPTS();
		reader(
			&(ModelResult){.node = lfirst(cell), .status = MODEL_REMOVED, .is_previewed = true},
			argument);
	}
}
