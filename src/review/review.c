/*
 * review.c
 *		Comparing the relations of the models that a pull request selects.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "review/options.h"
#include "state/changes.h"
#include "util/json_builder.h"
#include "util/subtransaction.h"
#include "warehouse/location.h"

typedef struct Attempt
{
	const Review *review;
	ModelResult *result;
	JsonBuilder samples;
	MemoryContext context;
} Attempt;

const char *
status_name(const ModelResult *result)
{
	static const char *const names[] = {NULL,
										"new",
										"removed",
										"ephemeral",
										"not_built",
										"build_failed",
										"missing_in_prod",
										"same_relation",
										"other_database",
										"error"};

	return result->status == MODEL_COMPARED ? diff_status_names[result->summary.status] :
											  names[result->status];
}

void
add_note(ModelResult *result, const char *phrase, const char *subject)
{
	Note *note = palloc(sizeof(Note));

	*note = (Note){phrase, subject};
	result->notes = lappend(result->notes, note);
}

static ModelStatus
because(ModelResult *result, ModelStatus status, const char *phrase, const char *subject)
{
	add_note(result, phrase, subject);
	return status;
}

static void
keep_sample(const DiffRow *row, void *argument)
{
	Attempt *attempt = argument;
	JsonBuilder object = {0};
	MemoryContext caller;
	Json sample;

	json_begin_object(&object);
	json_add_member(&object, "status", json_of_str(str_from(row_status_names[row->status])));
	json_add_member(&object, "row_key", row->key);
	json_add_member(&object, "changed_columns",
					row->changed_columns ? json_of_cstrings(row->changed_columns) :
										   MISSING_JSON);
	json_add_member(&object, "prod_row", row->rows[PROD]);
	json_add_member(&object, "ci_row", row->rows[CI]);
	sample = json_end(&object);

	caller = MemoryContextSwitchTo(attempt->context);
	sample.data = memcpy(palloc(sample.len), sample.data, sample.len);
	json_add_element(&attempt->samples, sample);
	MemoryContextSwitchTo(caller);
}

static void
compare_relations(Attempt *attempt, const Oid relids[2])
{
	const Review *review = attempt->review;
	DiffRequest request = {.relids = {relids[PROD], relids[CI]},
						   .extension_schema = review->extension_schema,
						   .count_outside = true,
						   .sample = review->sample,
						   .read_row = keep_sample,
						   .argument = attempt};

	choose_options(review, attempt->result, &request);
	json_begin_array(&attempt->samples);
	attempt->result->summary = diff_relations(&request);
	attempt->result->samples = json_end(&attempt->samples);
}

static bool
build_failed(const Review *review, ModelResult *result)
{
	const Outcome *outcome =
		review->run_results ? outcome_of(review->run_results, result->node->owner.id) : NULL;

	if (outcome == NULL || str_is(outcome->status, "success") ||
		str_is(outcome->status, "warn") || str_is(outcome->status, "reused"))
		return false;
	add_note(result, "its status in run_results is", str_to_cstring(outcome->status));
	return true;
}

/* Finds and locks both relations, or says why there is nothing to compare. */
static ModelStatus
find_relations(const Review *review, ModelResult *result, Oid relids[2])
{
	const DbtNode *previous = manifest_node(review->comparison->prod, result->node->owner.id);
	Location locations[2];

	if (node_is_ephemeral(result->node))
		return MODEL_EPHEMERAL;
	if (build_failed(review, result))
		return MODEL_BUILD_FAILED;
	if (previous == NULL || !previous->enabled)
		return MODEL_NEW;
	if (node_is_ephemeral(previous))
		return because(result, MODEL_MISSING_IN_PROD, "it is ephemeral in prod", NULL);

	locations[PROD] = locate(previous, review->schema_map);
	locations[CI] = locate(result->node, review->schema_map);
	if (is_same_location(locations[PROD], locations[CI]))
		return because(result, MODEL_SAME_RELATION, "both manifests name", locations[CI].label);
	foreach_side(side)
		if (locations[side].local_schema == NULL)
			return because(result, MODEL_OTHER_DATABASE, "schema_map has no entry for",
						   psprintf("%s.%s", locations[side].database, locations[side].schema));

	foreach_side(side)
		relids[side] = find_relation(locations[side], AccessShareLock);
	if (!OidIsValid(relids[CI]))
		return because(result, MODEL_NOT_BUILT, "there is no relation", locations[CI].label);
	if (!OidIsValid(relids[PROD]))
		return because(result, MODEL_MISSING_IN_PROD, "there is no relation",
					   locations[PROD].label);
	if (is_clone_of(relids[CI], relids[PROD]))
		return because(result, MODEL_SAME_RELATION, "CI has only a view onto",
					   locations[PROD].label);
	return MODEL_COMPARED;
}

static void
attempt_comparison(void *argument)
{
	Attempt *attempt = argument;
	const Outcomes *run_results = attempt->review->run_results;
	ModelResult *result = attempt->result;
	Oid relids[2] = {InvalidOid, InvalidOid};

	result->status = find_relations(attempt->review, result, relids);
	if (result->status != MODEL_COMPARED)
		return;
	if (run_results && outcome_of(run_results, result->node->owner.id) == NULL)
		add_note(result, "it is not in run_results, so an earlier push may have built it",
				 NULL);
	compare_relations(attempt, relids);
}

static ModelResult
review_model(const Review *review, const DbtNode *node)
{
	ModelResult result = {.node = node, .status = MODEL_REMOVED, .samples = MISSING_JSON};
	Attempt attempt = {review, &result, .context = CurrentMemoryContext};
	const ErrorData *error;

	if (manifest_node(review->comparison->pr, node->owner.id) != node)
		return result;
	error = try_and_roll_back(attempt_comparison, &attempt);
	if (error)
	{
		result.notes = NIL;
		result.status = because(&result, MODEL_ERROR, NULL,
								error->hint ? psprintf("%s. %s", error->message, error->hint) :
											  error->message);
	}
	return result;
}

void
review_models(const Review *review, ResultReader reader, void *argument)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state model", ALLOCSET_DEFAULT_SIZES);
	List *nodes = removed_nodes(review->comparison, NK_BUILT);
	ListCell *cell;

	foreach(cell, review->selection.nodes)
		if (((DbtNode *) lfirst(cell))->kind & NK_BUILT)
			nodes = lappend(nodes, lfirst(cell));

	foreach(cell, sort_by_id(nodes))
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		ModelResult result = review_model(review, lfirst(cell));

		CHECK_FOR_INTERRUPTS();
		reader(&result, argument);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);
}
