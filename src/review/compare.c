/*
 * compare.c
 *		Comparing the two sides of one model, as its manifest and its build ask.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "review/build_window.h"
#include "review/compare.h"
#include "review/key.h"
#include "review/options.h"
#include "util/json_builder.h"

typedef struct SampleKeeper
{
	JsonBuilder samples;
	MemoryContext context;
} SampleKeeper;

static void
keep_sample(const DiffRow *row, void *argument)
{
	SampleKeeper *keeper = argument;
	JsonBuilder object = {0};
	MemoryContext caller;
	Json sample;

	json_begin_object(&object);
	json_add_text(&object, "status", row_status_names[row->status]);
	json_add_member(&object, "row_key", row->key);
	json_add_member(&object, "changed_columns",
					row->changed_columns ? json_of_cstrings(row->changed_columns) :
										   MISSING_JSON);
	json_add_member(&object, "prod_row", row->rows[PROD]);
	json_add_member(&object, "ci_row", row->rows[CI]);
	sample = json_end(&object);

	caller = MemoryContextSwitchTo(keeper->context);
	json_add_element(&keeper->samples, json_copy(sample));
	MemoryContextSwitchTo(caller);
}

/* A whole project may share one list, so a name that this model lacks is passed over. */
static List *
columns_to_exclude(const ModelSides *sides, const List *names)
{
	List *excluded = NIL;
	ListCell *cell;

	foreach(cell, names)
	{
		char *name = column_name_on_either_side(sides, str_from(lfirst(cell)));

		CHECK_FOR_INTERRUPTS();
		if (name && !has_word(excluded, name))
			excluded = lappend(excluded, name);
	}
	return excluded;
}

/* A name that neither side has stays as it is, for the comparison to refuse. */
static List *
declared_key(const ModelSides *sides, const List *names)
{
	List *key = NIL;
	ListCell *cell;

	foreach(cell, names)
	{
		char *name = column_name_on_either_side(sides, str_from(lfirst(cell)));

		CHECK_FOR_INTERRUPTS();
		key = lappend(key, name ? name : lfirst(cell));
	}
	return key;
}

/* A pull request may add the column along with the config. */
static const char *
choose_event_time(const Review *review, const ModelSides *sides, ModelResult *result)
{
	Json config = node_member(result->node, FIELD_CONFIG, "event_time", JK_STRING);
	const char *name = shared_column_name(sides, json_str(config));
	Span given = review->request.given;

	if (name && is_event_time_type(type_of_column(sides->columns[PROD], name)) &&
		is_event_time_type(type_of_column(sides->columns[CI], name)))
		return name;

	if (json_is_set(config))
		add_note(result, psprintf("all rows were compared, because one side has no date or "
								  "timestamp column named %.*s",
								  STR_ARGS(json_str(config))));
	else if (given.start.is_set || given.end.is_set)
		add_note(result, "all rows were compared, because it has no event_time");
	return NULL;
}

/* The caller's bounds, and where the caller gave none, the build's. */
static Span
choose_bounds(const Review *review, const ModelSides *sides, const ModelResult *result)
{
	const DbtNode *node = result->node;
	Span given = review->request.given;
	Span built =
		bounds_of_build(build_of(review->evidence, node), version_in_prod(review, node), node);

	if (!built.start.is_set && !built.end.is_set)
		return given;

	/* Against a date, dbt's end is cut to its day, and that day is left out. */
	if (built.end.is_set &&
		getBaseType(type_of_column(sides->columns[CI], result->event_time)) == DATEOID)
		built.end.value -= (built.end.value + 1) % USECS_PER_DAY;

	built = bounds_that_apply(built, review->was_built_short[node->index],
							  diff_overlap(sides->relids, result->event_time).extents);
	built = (Span){given.start.is_set ? given.start : built.start,
				   given.end.is_set ? given.end : built.end};
	if (built.start.is_set && built.end.is_set && built.start.value > built.end.value)
		return given;
	return built;
}

static void
choose_window(const Review *review, const ModelSides *sides, WindowOption option,
			  ModelResult *result, DiffRequest *request)
{
	if (option == WINDOW_ALL)
		return;
	request->event_time = result->event_time = choose_event_time(review, sides, result);
	if (result->event_time == NULL)
		return;
	request->given = choose_bounds(review, sides, result);
	request->overlap_is_asked = option == WINDOW_OVERLAP;
}

static void
choose_tolerances(const ModelOptions *options, ModelResult *result, DiffRequest *request)
{
	bool is_tolerant = options->tolerance > 0 || options->absolute_tolerance > 0;

	if (result->key == NIL)
		add_note(
			result,
			is_tolerant ?
				"it has no usable key, so whole rows were compared, without the tolerance" :
				"it has no usable key, so whole rows were compared");

	/* One that is out of range is still passed on, for the comparison to refuse. */
	if (result->key == NIL && is_tolerant && options->tolerance < 1)
		return;
	request->tolerance = options->tolerance;
	if (options->tolerance > 0)
		add_note(result, psprintf("differences within this tolerance were ignored: %g",
								  options->tolerance));
}

static const StrArray *
array_of(const List *names)
{
	StrArray *array;
	ListCell *cell;

	if (names == NIL)
		return NULL;
	array = palloc(sizeof(StrArray));
	*array = (StrArray){palloc(list_length(names) * sizeof(Str)), list_length(names)};
	foreach(cell, names)
		array->items[foreach_current_index(cell)] = str_from(lfirst(cell));
	return array;
}

void
compare_sides(const Review *review, const ModelSides *sides, ModelResult *result)
{
	ModelOptions options = read_model_options(result->node);
	List *excluded = columns_to_exclude(sides, options.exclude_columns);
	SampleKeeper keeper = {.context = CurrentMemoryContext};
	DiffRequest request = {.relids = {sides->relids[PROD], sides->relids[CI]},
						   .extension_schema = review->request.extension_schema,
						   .count_outside = true,
						   .sample = review->request.sample,
						   .read_row = keep_sample,
						   .argument = &keeper};

	result->key = options.key ?
					  declared_key(sides, options.key) :
					  infer_key(&review->selection.graph, result->node, sides, excluded);
	choose_window(review, sides, options.window, result, &request);
	if (excluded != NIL)
		add_note(result, psprintf("columns left out: %s", join_words(excluded, ", ")));
	choose_tolerances(&options, result, &request);
	request.key = array_of(result->key);
	request.exclude_columns = array_of(excluded);

	json_begin_array(&keeper.samples);
	result->summary = diff_relations(&request);
	result->samples = json_end(&keeper.samples);
	result->status = MODEL_COMPARED;
}
