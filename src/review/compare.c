/*
 * compare.c
 *		Comparing the two sides of one model, as its manifest and its build ask.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "profile/change.h"
#include "review/accept.h"
#include "review/blame.h"
#include "review/compare.h"
#include "review/error_text.h"
#include "review/evidence.h"
#include "util/subtransaction.h"
#include "warehouse/location.h"

ModelSides
sides_of_relations(const Oid relids[2])
{
	ModelSides sides = {0};

	foreach_side(side)
	{
		Relation relation = relation_open(relids[side], NoLock);

		sides.relids[side] = relids[side];
		sides.columns[side] = CreateTupleDescCopy(RelationGetDescr(relation));
		relation_close(relation, NoLock);
	}
	return sides;
}

char *
shared_column_name(const ModelSides *sides, Str name)
{
	const FormData_pg_attribute *column = find_attribute_named(sides->columns[CI], name);

	if (column == NULL || SPI_fnumber(sides->columns[PROD], NameStr(column->attname)) <= 0)
		return NULL;
	return pstrdup(NameStr(column->attname));
}

static char *
column_name_on_either_side(const ModelSides *sides, Str name)
{
	foreach_side(side)
	{
		const FormData_pg_attribute *column = find_attribute_named(sides->columns[side], name);

		if (column)
			return pstrdup(NameStr(column->attname));
	}
	return NULL;
}

static Oid
type_of_column(TupleDesc columns, const char *name)
{
	int number = SPI_fnumber(columns, name);

	Assert(number > 0);
	return TupleDescAttr(columns, number - 1)->atttypid;
}

/* The name of the column that dbt calls "role" by default.  NULL if the relation lacks it. */
static const char *
bookkeeping_column(const DbtNode *node, TupleDesc columns, const char *role)
{
	Json renamed = json_get(
		node_member(node, FIELD_CONFIG, "snapshot_meta_column_names", JK_OBJECT), role);
	const FormData_pg_attribute *column = find_attribute_named(
		columns, renamed.kind == JK_STRING ? json_str(renamed) : str_from(role));

	return node->kind == NK_SNAPSHOT && column ? NameStr(column->attname) : NULL;
}

/* The columns that dbt adds to a snapshot, as C strings.  NIL for any other node. */
static List *
bookkeeping_columns(const DbtNode *node, TupleDesc columns)
{
	static const char *const roles[] = {"dbt_scd_id", "dbt_updated_at", "dbt_valid_from",
										"dbt_valid_to", "dbt_is_deleted"};
	List *names = NIL;

	for (Size i = 0; i < lengthof(roles); i++)
	{
		const char *name = bookkeeping_column(node, columns, roles[i]);

		if (name)
			names = lappend(names, pstrdup(name));
	}
	return names;
}

/* SQL for a snapshot's current rows, since CI's has none of prod's history.  Otherwise NULL. */
static char *
current_rows_filter(const DbtNode *node, TupleDesc columns)
{
	const char *valid_to = bookkeeping_column(node, columns, "dbt_valid_to");
	const char *is_deleted = bookkeeping_column(node, columns, "dbt_is_deleted");
	char *filter;

	if (valid_to == NULL)
		return NULL;
	filter = psprintf("%s IS NULL", quote_identifier(valid_to));

	/*
	 * With dbt_valid_to_current, a current row has a time in the far future in place of NULL.
	 * That config is SQL, which a review does not run.  Two days allow for any time zone.
	 */
	if (json_is_set(json_get(node_field(node, FIELD_CONFIG), "dbt_valid_to_current")))
		filter = psprintf(
			"(%s OR %s OPERATOR(pg_catalog.>) (CURRENT_DATE OPERATOR(pg_catalog.+) 2))", filter,
			quote_identifier(valid_to));

	/* Under hard_deletes: new_record, a deleted row stays current with this mark. */
	if (is_deleted)
		filter = psprintf(
			"%s AND (pg_catalog.lower(%s::pg_catalog.text) OPERATOR(pg_catalog.=) 'true') IS NOT TRUE",
			filter, quote_identifier(is_deleted));
	return filter;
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

/*
 * The column on which to find a window, or NULL to compare all rows.  Both sides must have it,
 * and a pull request may add the column along with the config.
 */
static const char *
choose_event_time(const Review *review, const ModelSides *sides, ModelResult *result)
{
	Json config = node_member(result->node, FIELD_CONFIG, "event_time", JK_STRING);
	const char *name = shared_column_name(sides, json_str(config));
	Span given = review->request.given;

	if (name && has_word(result->ignored_columns, name))
		return NULL;
	if (name && is_event_time_type(type_of_column(sides->columns[PROD], name)) &&
		is_event_time_type(type_of_column(sides->columns[CI], name)))
		return name;

	if (json_is_set(config))
		add_model_note(result,
					   psprintf("all rows were compared, because one side has no date or "
								"timestamp column named %.*s",
								STR_ARGS(json_str(config))));
	else if (given.start.is_set || given.end.is_set)
		add_model_note(result, "all rows were compared, because it has no event_time");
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

	if (are_previewed(sides) || (!built.start.is_set && !built.end.is_set))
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

/* Sets the event time in the request and the result, and what excuses rows outside it. */
static void
choose_window(const Review *review, const ModelSides *sides, WindowOption option,
			  ModelResult *result, DiffRequest *request)
{
	if (option == WINDOW_ALL)
		return;
	request->event_time = result->event_time = choose_event_time(review, sides, result);
	if (result->event_time == NULL)
		return;
	result->hides_window = is_masked(review->masks, result->node, result->event_time);
	request->given = choose_bounds(review, sides, result);
	request->overlap_is_asked = option == WINDOW_OVERLAP;
	request->later_rows_are_suspect =
		are_previewed(sides) ||
		can_add_later_rows(review, result->node, request->overlap_is_asked);
}

/*
 * The columns on which no two builds agree: a snapshot's own, and those of the clock or of
 * chance.  Those in "spoken_for" are not listed, because the user made them the key or excluded
 * them.
 */
static List *
columns_to_ignore(const Review *review, const ModelSides *sides, const DbtNode *node,
				  const List *spoken_for)
{
	List *names =
		list_concat(bookkeeping_columns(version_in_prod(review, node), sides->columns[PROD]),
					bookkeeping_columns(node, sides->columns[CI]));
	List *ignored = NIL;
	ListCell *cell;

	foreach(cell, columns_of_chance(review, node))
		if (SPI_fnumber(sides->columns[PROD], lfirst(cell)) > 0 &&
			SPI_fnumber(sides->columns[CI], lfirst(cell)) > 0)
			names = lappend(names, lfirst(cell));
	foreach(cell, names)
		if (!has_word(spoken_for, lfirst(cell)) && !has_word(ignored, lfirst(cell)))
			ignored = lappend(ignored, lfirst(cell));
	return ignored;
}

/* Notes whatever limited the comparison, so that "identical" is not taken for more. */
static void
add_notes(const ModelOptions *options, const List *excluded, const DiffRequest *request,
		  ModelResult *result)
{
	bool is_tolerant = options->tolerance > 0 || options->absolute_tolerance > 0;

	if (request->filters[CI])
		add_model_note(result, "only its current rows were compared");
	if (result->renumbered_key)
		add_model_note(
			result, psprintf("these are the same rows under other ids, so \"%s\" was left out",
							 result->renumbered_key));

	else if (result->key == NIL && result->summary.rows_by_status[ROW_ADDED] +
										   result->summary.rows_by_status[ROW_REMOVED] >
									   0)
		add_model_note(
			result,
			is_tolerant ?
				"it has no usable key, so whole rows were compared, without the tolerance" :
				"it has no usable key, so whole rows were compared");
	if (excluded != NIL)
		add_model_note(result, psprintf("columns left out: %s", join_words(excluded, ", ")));
	if (result->key != NIL && options->tolerance > 0)
		add_model_note(result, psprintf("differences within this tolerance were ignored: %g",
										options->tolerance));
	if (result->key != NIL && options->absolute_tolerance > 0)
		add_model_note(result, psprintf("differences up to this size were ignored: %g",
										options->absolute_tolerance));
}

/* The argument of run_profiles. */
typedef struct Profiling
{
	const Review *review;
	const DiffPlan *plan;
	ModelResult *result;
	List *columns;
} Profiling;

/* Measures the columns, and lets each show only as much as the masks and "sample" allow. */
static void
run_profiles(void *argument)
{
	const Profiling *profiling = argument;
	const Review *review = profiling->review;
	Disclosure disclosures[MAX_PROFILED_COLUMNS];
	ListCell *cell;

	foreach(cell, profiling->columns)
	{
		Disclosure *disclosure = &disclosures[foreach_current_index(cell)];

		if (is_masked(review->masks, profiling->result->node, ((Column *) lfirst(cell))->name))
			*disclosure = DISCLOSE_COUNTS;
		else
			*disclosure = review->request.sample > 0 ? DISCLOSE_VALUES : DISCLOSE_CHANGES;
	}
	profiling->result->profiles = profile_changes(profiling->plan, &profiling->result->summary,
												  profiling->columns, disclosures);
}

/* An error here, such as a total that overflows, only adds a note to the comparison. */
static void
profile_changed_columns(const Review *review, const DiffPlan *plan, ModelResult *result)
{
	Profiling profiling = {review, plan, result, NIL};
	Json counts = changed_column_counts(result);
	const ErrorData *error;
	ListCell *cell;

	foreach(cell, plan->columns->compared)
		if (json_is_set(json_get(counts, ((Column *) lfirst(cell))->name)))
			profiling.columns = lappend(profiling.columns, lfirst(cell));
	if (profiling.columns == NIL)
		return;
	profiling.columns = list_truncate(profiling.columns, MAX_PROFILED_COLUMNS);
	error = try_and_roll_back(run_profiles, &profiling);
	if (error)
		add_model_note(result, psprintf("its columns could not be measured: %s",
										describe_error(error, false)));
}

void
compare_sides(const Review *review, const ModelSides *sides, ModelResult *result)
{
	const DbtNode *node = result->node;
	ModelOptions options = read_model_options(node);
	List *excluded = columns_to_exclude(sides, options.exclude_columns);
	List *left_out;
	const DiffPlan *plan;
	DiffRequest request = {
		.relids = {sides->relids[PROD], sides->relids[CI]},
		.filters = {current_rows_filter(version_in_prod(review, node), sides->columns[PROD]),
					current_rows_filter(node, sides->columns[CI])},
		.queries = {sides->queries[PROD], sides->queries[CI]},
		.uses_active_snapshot = are_previewed(sides),
		.count_outside = true,
		.sample = review->request.sample};

	Assert(version_in_prod(review, node) != NULL);
	result->key = declared_key(sides, options.key);
	result->ignored_columns =
		columns_to_ignore(review, sides, node, list_concat_copy(result->key, excluded));
	left_out = list_concat_copy(excluded, result->ignored_columns);
	if (result->key == NIL)
		result->key = infer_key(&review->selection.graph, node, sides, left_out);
	choose_window(review, sides, options.window, result, &request);
	request.key = str_array_of(result->key);
	request.exclude_columns = str_array_of(left_out);
	if (result->key != NIL)
	{
		request.tolerance = options.tolerance;
		request.absolute_tolerance = options.absolute_tolerance;
	}

	keep_samples_of(&request, review->masks, node);
	plan = diff_plan(&request);
	pair_rows(plan, &options, result);
	if (result->summary.status != DIFF_IDENTICAL &&
		accepted_columns(review->acceptance, node) != NIL)
		compare_unaccepted_columns(plan, accepted_columns(review->acceptance, node), result);
	add_notes(&options, excluded, &request, result);
	if (review->request.wants_profiles)
		profile_changed_columns(review, plan, result);
	diff_end(plan);
	result->status = MODEL_COMPARED;
}
