/*
 * pairing.c
 *		Pairing the rows of a model that has no key, or whose key was renumbered.
 *
 * Each other way to pair them is tried by a full comparison, in the first one's snapshot.  That
 * only describes a difference better.  It cannot remove one, unless a key that was found lets a
 * tolerance apply.
 */
#include "postgres.h"

#include "profile/key_search.h"
#include "review/compare.h"
#include "util/json_builder.h"

/* The rows that a comparison samples, with personal data masked. */
typedef struct SampleKeeper
{
	const Masks *masks;
	const DbtNode *node;
	MemoryContext context;
	JsonBuilder samples;
} SampleKeeper;

/* A DiffRowReader. */
static void
keep_sample(const DiffRow *row, void *argument)
{
	SampleKeeper *keeper = argument;
	JsonBuilder object = {0};
	MemoryContext caller;
	Json sample;

	json_begin_object(&object);
	json_add_text(&object, "status", row_status_names[row->status]);
	json_add_member(&object, "row_key", mask_row(keeper->masks, keeper->node, row->key));
	json_add_member(&object, "changed_columns",
					row->changed_columns ? json_of_cstrings(row->changed_columns) :
										   MISSING_JSON);
	json_add_member(&object, "prod_row",
					mask_row(keeper->masks, keeper->node, row->rows[PROD]));
	json_add_member(&object, "ci_row", mask_row(keeper->masks, keeper->node, row->rows[CI]));
	sample = json_end(&object);

	caller = MemoryContextSwitchTo(keeper->context);
	json_add_element(&keeper->samples, json_copy(sample));
	MemoryContextSwitchTo(caller);
}

void
keep_samples_of(DiffRequest *request, const Masks *masks, const DbtNode *node)
{
	SampleKeeper *keeper = palloc(sizeof(SampleKeeper));

	*keeper = (SampleKeeper){.masks = masks, .node = node, .context = CurrentMemoryContext};
	request->read_row = keep_sample;
	request->argument = keeper;
}

/* The most comparisons to spend on naming the columns that differ in a table with no key. */
#define MAX_COLUMN_TRIALS 24

/* A key counts as renumbered if, without it, at most this share of the mismatches is left. */
#define SHARE_LEFT_BY_RENUMBERING 0.1

/* One comparison. */
typedef struct PairingAttempt
{
	DiffSummary summary;
	Json samples;
} PairingAttempt;

static PairingAttempt
run_plan(const DiffPlan *plan)
{
	SampleKeeper *keeper = plan->request.argument;
	PairingAttempt trial;

	keeper->samples = (JsonBuilder){0};
	json_begin_array(&keeper->samples);
	trial.summary = diff_run(plan);
	trial.samples = json_end(&keeper->samples);
	return trial;
}

/* Compares the same sides in another way, under the snapshot of the first comparison. */
static PairingAttempt
run_variant(DiffRequest request)
{
	const DiffPlan *plan;
	PairingAttempt trial;

	request.uses_active_snapshot = true;
	plan = diff_plan(&request);
	trial = run_plan(plan);
	diff_end(plan);
	return trial;
}

/* Makes the trial the model's result. */
static void
adopt(ModelResult *result, PairingAttempt trial, List *key)
{
	result->summary = trial.summary;
	result->samples = trial.samples;
	result->key = key;
}

static int64
rows_with(const DiffSummary *summary, RowStatus status)
{
	return summary->rows_by_status[status];
}

/* The rows of either side that have no equal partner. */
static int64
mismatches(const DiffSummary *summary)
{
	return 2 * rows_with(summary, ROW_MODIFIED) + rows_with(summary, ROW_ADDED) +
		   rows_with(summary, ROW_REMOVED);
}

/* The most rows that may have changed in place.  With no key, each is removed and added. */
static int64
replaced_rows(const DiffSummary *summary)
{
	return Min(rows_with(summary, ROW_ADDED), rows_with(summary, ROW_REMOVED));
}

static PairingAttempt
run_with_key(const DiffPlan *plan, const ModelOptions *options, const List *key)
{
	DiffRequest request = plan->request;

	request.key = str_array_of(key);
	request.tolerance = options->tolerance;
	request.absolute_tolerance = options->absolute_tolerance;
	return run_variant(request);
}

/*
 * Rows are paired faster by a key than whole, so large tables try one first.  It is kept unless
 * it repeats, or leaves all that changed unpaired.
 */
static bool
try_evident_key(const DiffPlan *plan, const ModelOptions *options, ModelResult *result)
{
	List *key = find_key_of_large_tables(plan);
	PairingAttempt trial;

	if (key == NIL)
		return false;
	trial = run_with_key(plan, options, key);
	if (trial.summary.nonunique_keys > 0 ||
		(rows_with(&trial.summary, ROW_MODIFIED) == 0 && replaced_rows(&trial.summary) > 0))
		return false;
	adopt(result, trial, key);
	return true;
}

/* Adopts the first key from the data that is unique and pairs more rows, if there is one. */
static bool
try_found_keys(const DiffPlan *plan, const ModelOptions *options, ModelResult *result)
{
	ListCell *cell;

	foreach(cell, find_candidate_keys(plan, &result->summary))
	{
		PairingAttempt trial = run_with_key(plan, options, lfirst(cell));

		if (trial.summary.nonunique_keys == 0 &&
			replaced_rows(&trial.summary) < replaced_rows(&result->summary))
		{
			adopt(result, trial, lfirst(cell));
			return true;
		}
	}
	return false;
}

typedef struct ColumnSearch
{
	DiffRequest request;
	int trials_left;
	bool is_cut_short;
	JsonBuilder counts;
} ColumnSearch;

/* Compares halves of the columns, and goes on only in a half that holds other values. */
static void
search_columns(ColumnSearch *search, List *names)
{
	int half = list_length(names) / 2;
	List *parts[] = {list_truncate(list_copy(names), half), list_copy_tail(names, half)};

	check_stack_depth();
	for (Size i = 0; i < lengthof(parts); i++)
	{
		PairingAttempt trial;

		if (parts[i] == NIL)
			continue;
		if (search->trials_left == 0)
		{
			search->is_cut_short = true;
			return;
		}
		search->trials_left--;
		search->request.columns = str_array_of(parts[i]);
		trial = run_variant(search->request);
		if (replaced_rows(&trial.summary) > 0 && list_length(parts[i]) == 1)
			json_add_integer(&search->counts, linitial(parts[i]),
							 replaced_rows(&trial.summary));
		else if (replaced_rows(&trial.summary) > 0)
			search_columns(search, parts[i]);
	}
}

/* For a table with no key: sets unpaired_changes to the columns that hold other values. */
static void
name_differing_columns(const DiffPlan *plan, ModelResult *result)
{
	ColumnSearch search = {.request = plan->request, .trials_left = MAX_COLUMN_TRIALS};

	search.request.sample = 0;
	search.request.exclude_columns = NULL;
	search.request.known_window = plan->window.event_time ? &plan->window.span : NULL;
	search.request.count_outside = false;
	json_begin_object(&search.counts);
	search_columns(&search, column_names(plan->columns->compared));
	result->unpaired_changes = json_end(&search.counts);
	if (search.is_cut_short)
		add_model_note(result, "more columns may differ than are named");
}

/*
 * Is a comparison without the key worth its time?  Under other ids a row seems to be replaced,
 * or to change in several columns at once.
 */
static bool
may_be_renumbered(const DiffPlan *plan, const ModelResult *result)
{
	const DiffSummary *summary = &result->summary;
	int other_columns = list_length(summary->columns->compared) - list_length(result->key);
	int modified_columns;

	if (list_length(result->key) != 1 || other_columns == 0)
		return false;
	modified_columns = list_length(names_of_modified_columns(summary));
	if (replaced_rows(summary) <= summary->rows[PROD] / 2 &&
		2 * modified_columns <= other_columns &&
		!(modified_columns > 1 && rows_with(summary, ROW_MODIFIED) > summary->rows[PROD] / 10))
		return false;

	/* Rows that only their ids tell apart would always seem to be the same rows. */
	return identify_most_rows(plan, summary, list_copy_tail(summary->columns->compared, 1));
}

/*
 * Compares whole rows without the key's one column, and adopts that if nearly all match.  The
 * model still differs, because somebody may have stored the old ids.
 */
static void
try_without_key(const DiffPlan *plan, ModelResult *result)
{
	char *key = linitial(result->key);
	DiffRequest request = plan->request;
	List *others = NIL;
	PairingAttempt trial;
	ListCell *cell;

	foreach(cell, plan->columns->all)
	{
		const Column *column = lfirst(cell);

		if (column->is_chosen && strcmp(column->name, key) != 0)
			others = lappend(others, pstrdup(column->name));
	}
	request.key = NULL;
	request.columns = str_array_of(others);
	request.exclude_columns = NULL;
	request.tolerance = request.absolute_tolerance = 0;
	trial = run_variant(request);

	if ((float8) mismatches(&trial.summary) >
		SHARE_LEFT_BY_RENUMBERING * (float8) mismatches(&result->summary))
		return;
	trial.summary.status = DIFF_DIFFERENT;
	adopt(result, trial, NIL);
	result->renumbered_key = key;
	result->ignored_columns = lappend(result->ignored_columns, key);
}

void
pair_rows(const DiffPlan *plan, const ModelOptions *options, ModelResult *result)
{
	Assert(plan->request.read_row == keep_sample);
	if (result->key != NIL || !try_evident_key(plan, options, result))
		adopt(result, run_plan(plan), result->key);
	if (result->summary.status != DIFF_DIFFERENT)
		return;

	if (result->key == NIL && replaced_rows(&result->summary) > 0 &&
		!try_found_keys(plan, options, result))
		name_differing_columns(plan, result);
	if (may_be_renumbered(plan, result))
		try_without_key(plan, result);
}

void
compare_unaccepted_columns(const DiffPlan *plan, const List *accepted, ModelResult *result)
{
	DiffRequest request = plan->request;
	List *left_out = NIL;
	List *key = result->key;
	DiffSummary rest;
	ListCell *cell;

	foreach(cell, plan->columns->all)
	{
		const Column *column = lfirst(cell);

		if (!column->is_chosen || has_word(accepted, column->name))
			left_out = lappend(left_out, pstrdup(column->name));
	}
	foreach(cell, result->key)
		if (has_word(accepted, lfirst(cell)))
			key = NIL;

	/* With no column left, all that can differ is the number of rows. */
	if (list_length(left_out) == list_length(plan->columns->all))
	{
		result->differs_as_accepted = result->summary.rows[PROD] == result->summary.rows[CI];
		return;
	}
	request.key = str_array_of(key);
	request.exclude_columns = str_array_of(left_out);
	request.sample = 0;
	if (key == NIL)
		request.tolerance = request.absolute_tolerance = 0;
	if (request.event_time && has_word(accepted, request.event_time))
	{
		request.event_time = NULL;
		request.given = UNBOUNDED;
	}
	rest = run_variant(request).summary;
	result->unaccepted_columns = names_of_differing_columns(&rest);
	result->differs_as_accepted = rest.status == DIFF_IDENTICAL;
}
