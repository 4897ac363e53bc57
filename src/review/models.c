/*
 * models.c
 *		Finding each model's two sides, as built or as previewed, and comparing them.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "preview/model_progress.h"
#include "review/compare.h"
#include "review/error_text.h"
#include "review/models.h"
#include "state/changes.h"
#include "util/subtransaction.h"
#include "warehouse/location.h"

typedef struct Attempt
{
	const Review *review;
	ModelResult *result;
} Attempt;

/* Adds the note to the result, and returns the status. */
static ModelStatus
with_note(ModelResult *result, ModelStatus status, const char *note)
{
	add_model_note(result, note);
	return status;
}

/* Finds and locks both relations and returns MODEL_COMPARED, or says why it cannot. */
static ModelStatus
find_relations(const Review *review, ModelResult *result, Oid relids[2])
{
	const DbtNode *node = result->node;
	const DbtNode *previous = version_in_prod(review, node);
	BuildState build = build_of(review->evidence, node).state;
	const DbtNode *in_ci = version_in_ci(review, node);
	const char *otherwise = why_built_otherwise(review->impact, node);
	Location locations[2];

	if (node_is_ephemeral(node))
		return MODEL_EPHEMERAL;
	if (build == BUILD_FAILED || build == BUILD_SKIPPED)
		return with_note(result, MODEL_BUILD_FAILED,
						 describe_missing_proof(review->evidence, node));
	if (otherwise && (previous || in_ci == NULL))
		return with_note(result, MODEL_BUILT_OTHERWISE, otherwise);
	if (previous == NULL)
		return MODEL_NEW;
	if (node_is_ephemeral(previous))
		return with_note(result, MODEL_MISSING_IN_PROD, "it is ephemeral in prod");

	if (in_ci == NULL)
		return with_note(result, MODEL_NOT_BUILT, "pr.built does not have it");

	locations[PROD] = locate_node(previous, review->schema_map);
	locations[CI] = locate_node(in_ci, review->schema_map);
	if (is_same_location(locations[PROD], locations[CI]))
		return with_note(result, MODEL_SAME_RELATION,
						 psprintf("both manifests name %s", locations[CI].label));
	foreach_side(side)
		if (locations[side].local_schema == NULL)
			return with_note(result, MODEL_OTHER_DATABASE,
							 psprintf("schema_map has no entry for %s.%s",
									  locations[side].database, locations[side].schema));

	foreach_side(side)
		relids[side] = find_relation(locations[side], AccessShareLock);
	if (!OidIsValid(relids[CI]))
		return with_note(result, MODEL_NOT_BUILT,
						 psprintf("there is no relation %s", locations[CI].label));
	if (!OidIsValid(relids[PROD]))
		return with_note(result, MODEL_MISSING_IN_PROD,
						 psprintf("there is no relation %s", locations[PROD].label));
	if (is_clone_of(relids[CI], relids[PROD]))
		return with_note(result, MODEL_SAME_RELATION,
						 psprintf("CI has only a view onto %s", locations[PROD].label));
	return MODEL_COMPARED;
}

/* Runs in a subtransaction, whose rollback releases the locks. */
static void
attempt_comparison(void *argument)
{
	const Review *review = ((Attempt *) argument)->review;
	ModelResult *result = ((Attempt *) argument)->result;
	const char *missing_proof = describe_missing_proof(review->evidence, result->node);
	Oid relids[2] = {InvalidOid, InvalidOid};
	ModelSides sides;

	result->status = find_relations(review, result, relids);
	if (result->status != MODEL_COMPARED)
		return;
	if (missing_proof && has_runs(review->evidence))
		add_model_note(result, missing_proof);
	sides = sides_of_relations(relids);
	compare_sides(review, &sides, result);

	/* Only the comparison can see through postgres_fdw. */
	if (result->summary.is_one_relation)
	{
		result->notes = NIL;
		result->status =
			with_note(result, MODEL_SAME_RELATION, "CI has only a view onto prod's relation");
	}
}

/* Takes a selected node of pr, or a removed node of prod. */
static ModelResult
compare_built_model(const Review *review, const DbtNode *node)
{
	ModelResult result = {.node = node, .status = MODEL_REMOVED};
	Attempt attempt = {review, &result};
	ErrorData *error;

	if (manifest_node(review->manifests->pr, node->identity.unique_id) != node)
		return result;
	error = try_and_roll_back(attempt_comparison, &attempt);

	/* A rerun can do without the disk that it is refused, but this comparison is the proof. */
	if (error && error->sqlerrcode == ERRCODE_CONFIGURATION_LIMIT_EXCEEDED)
		ReThrowError(error);
	if (error)
	{
		result.notes = NIL;
		result.status = with_note(&result, MODEL_ERROR,
								  describe_error(error, may_quote_errors(review, node)));
	}
	return result;
}

/* The others take no time, and may be thousands. */
static bool
may_have_table(const Review *review, const DbtNode *node)
{
	return !has_runs(review->evidence) ||
		   build_of(review->evidence, node).state != BUILD_ABSENT;
}

static void
compare_built_models(const Review *review, ResultReader reader, void *argument)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state model", ALLOCSET_DEFAULT_SIZES);
	List *nodes =
		list_concat(removed_nodes(review->manifests, NK_BUILT), selected_models(review));
	int done = 0;
	int total = 0;
	ListCell *cell;

	foreach(cell, nodes)
		total += may_have_table(review, lfirst(cell));
	foreach(cell, sort_by_id(nodes))
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		ModelResult result;

		CHECK_FOR_INTERRUPTS();
		if (may_have_table(review, lfirst(cell)))
			report_model_progress("comparing", lfirst(cell), done++, total);
		result = compare_built_model(review, lfirst(cell));
		reader(&result, argument);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);
}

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
compare_held_results(void *argument)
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
	const ErrorData *error = try_and_roll_back(compare_held_results, pass);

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

static void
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

void
compare_models(const Review *review, ResultReader reader, void *argument)
{
	if (review->request.method == REVIEW_PREVIEW)
		compare_previewed_models(review, reader, argument);
	else
		compare_built_models(review, reader, argument);
}
