/*
 * functions.c
 *		dbt_state_overlap, dbt_state_diff, dbt_state_diff_summary and dbt_state_schema_diff.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "diff/diff.h"
#include "util/json_builder.h"

/* The arguments of dbt_state_diff.  Two other functions have one of their own in some place. */
enum
{
	ARG_PROD,
	ARG_CI,
	ARG_KEY,
	ARG_EVENT_TIME,
	ARG_COLUMNS,
	ARG_EXCLUDE_COLUMNS,
	ARG_TOLERANCE,
	ARG_SINCE,
	ARG_UNTIL,
	ARG_SAMPLE,
	ARG_ABSOLUTE_TOLERANCE,
	ARG_COUNT,
	ARG_COUNT_OUTSIDE = ARG_SAMPLE,
	ARG_OVERLAP_EVENT_TIME = ARG_KEY
};

static void
read_relids(FunctionCallInfo fcinfo, Oid relids[2])
{
	foreach_side(side)
	{
		require_argument(fcinfo, ARG_PROD + (int) side, side_names[side]);
		relids[side] = PG_GETARG_OID(ARG_PROD + side);
	}
}

/* Reads the arguments that dbt_state_diff and dbt_state_diff_summary have in common. */
static DiffRequest
read_request(FunctionCallInfo fcinfo)
{
	DiffRequest request;

	require_declared_arguments(fcinfo, ARG_COUNT);
	request = (DiffRequest){
		.key = optional_words(fcinfo, ARG_KEY, "key"),
		.columns = optional_words(fcinfo, ARG_COLUMNS, "columns"),
		.exclude_columns = optional_words(fcinfo, ARG_EXCLUDE_COLUMNS, "exclude_columns"),
		.event_time = optional_text(fcinfo, ARG_EVENT_TIME),
		.overlap_is_asked = true,
		.given = {optional_time(fcinfo, ARG_SINCE), optional_time(fcinfo, ARG_UNTIL)}};

	read_relids(fcinfo, request.relids);
	require_argument(fcinfo, ARG_TOLERANCE, "tolerance");
	request.tolerance = PG_GETARG_FLOAT8(ARG_TOLERANCE);
	require_argument(fcinfo, ARG_ABSOLUTE_TOLERANCE, "absolute_tolerance");
	request.absolute_tolerance = PG_GETARG_FLOAT8(ARG_ABSOLUTE_TOLERANCE);
	return request;
}

/* Warns of anything that makes "no difference" mean less than it seems to. */
static void
warn_of_doubts(const DiffSummary *summary)
{
	if (summary->is_one_relation)
		ereport(WARNING, errmsg("prod and ci are the same relation"));
	foreach_side(side)
		if (summary->row_security_hides[side])
			ereport(WARNING, errmsg("row security may hide rows of %s from the comparison",
									side_names[side]));
}

static void
row_add_span(ResultRow *row, Span span)
{
	row_add_time(row, span.start);
	row_add_time(row, span.end);
}

SQL_FUNCTION(dbt_state_overlap);

Datum
dbt_state_overlap(PG_FUNCTION_ARGS)
{
	ResultRow row = {.count = 0};
	Oid relids[2];
	Window window;

	read_relids(fcinfo, relids);
	require_argument(fcinfo, ARG_OVERLAP_EVENT_TIME, "event_time");
	window = diff_overlap(relids, optional_text(fcinfo, ARG_OVERLAP_EVENT_TIME));
	row_add_span(&row, window.span);
	foreach_side(side)
		row_add_span(&row, window.extents[side]);
	return row_result(&row, fcinfo);
}

/* A DiffRowReader that makes a result row of dbt_state_diff. */
static void
emit_difference(const DiffRow *difference, void *fcinfo)
{
	ResultRow row = {.count = 0};

	row_add_cstring(&row, row_status_names[difference->status]);
	row_add_json(&row, difference->key);
	if (difference->status == ROW_MODIFIED)
		row_add_cstrings(&row, difference->changed_columns);
	else
		row_add_null(&row);
	foreach_side(side)
		row_add_json(&row, difference->rows[side]);
	row_emit(&row, fcinfo);
}

/* Says which event times a side covers, as part of a sentence. */
static char *
describe_extent(const Window *window, Side side)
{
	Span extent = window->extents[side];

	if (!extent.start.is_set)
		return psprintf("%s has no event times", side_names[side]);
	return psprintf("%s covers %s to %s", side_names[side],
					pstrdup(timestamptz_to_str(extent.start.value)),
					pstrdup(timestamptz_to_str(extent.end.value)));
}

SQL_FUNCTION(dbt_state_diff);

Datum
dbt_state_diff(PG_FUNCTION_ARGS)
{
	DiffRequest request = read_request(fcinfo);
	DiffSummary summary;

	InitMaterializedSRF(fcinfo, 0);
	request.sample = optional_count(fcinfo, ARG_SAMPLE, "sample", NO_LIMIT);
	request.read_row = emit_difference;
	request.argument = fcinfo;
	request.wants_whole_values = true;
	summary = diff_relations(&request);
	warn_of_doubts(&summary);

	if (summary.status == DIFF_NO_OVERLAP)
	{
		Window window = diff_overlap(request.relids, request.event_time);

		bad_argument(errmsg("there is no overlap to compare in event_time column \"%s\"",
							window.event_time->name),
					 errdetail("In it, %s, and %s.", describe_extent(&window, PROD),
							   describe_extent(&window, CI)),
					 errhint("Leave out event_time to compare all rows, or pass other values "
							 "for since and until."));
	}
	if (summary.status == DIFF_DIFFERENT &&
		summary.rows[PROD] == summary.rows_by_status[ROW_IDENTICAL] &&
		summary.rows[CI] == summary.rows[PROD])
		ereport(WARNING, errmsg("no row differs, but columns were added, removed or retyped"),
				errhint("dbt_state_schema_diff lists them."));
	if (summary.window.ci_is_behind)
		ereport(WARNING, errmsg("prod has rows later than the latest of ci"),
				errdetail("They lie outside the window and were not compared."),
				errhint("Pass until => 'infinity' to see them as removed."));
	if (summary.unexcused[CI] > 0)
		ereport(
			WARNING, errmsg("ci has rows from before the earliest of prod, or from the future"),
			errdetail("They lie outside the window and were not compared."),
			errhint("Pass since => '-infinity' and until => 'infinity' to see them as added."));
	return (Datum) 0;
}

/* An object with the number of modified rows for each column that has some. */
static Json
modified_by_column(const DiffSummary *summary)
{
	JsonBuilder counts = {0};
	ListCell *cell;

	json_begin_object(&counts);
	foreach(cell, summary->columns->compared)
	{
		int64 count = summary->modified_by_column[foreach_current_index(cell)];

		if (count > 0)
			json_add_member(&counts, ((Column *) lfirst(cell))->name, json_of_integer(count));
	}
	return json_end(&counts);
}

static void
row_add_summary(ResultRow *row, const DiffSummary *summary)
{
	static const RowStatus statuses[] = {ROW_IDENTICAL, ROW_MODIFIED, ROW_ADDED, ROW_REMOVED};

	foreach_side(side)
		row_add(row, Int64GetDatum(summary->rows[side]));
	for (Size i = 0; i < lengthof(statuses); i++)
		row_add(row, Int64GetDatum(summary->rows_by_status[statuses[i]]));
	row_add(row, Int64GetDatum(summary->nonunique_keys));
	row_add_json(row, modified_by_column(summary));
	for (ColumnChange change = COLUMN_ADDED; change <= COLUMN_RETYPED; change++)
		row_add_cstrings(row, columns_with_change(summary, change));
	row_add_span(row, summary->window.span);
	foreach_side(side)
	{
		if (summary->has_outside_counts)
			row_add(row, Int64GetDatum(summary->outside[side]));
		else
			row_add_null(row);
	}
}

SQL_FUNCTION(dbt_state_diff_summary);

Datum
dbt_state_diff_summary(PG_FUNCTION_ARGS)
{
	DiffRequest request = read_request(fcinfo);
	ResultRow row = {.count = 0};
	DiffSummary summary;

	request.count_outside = bool_argument(fcinfo, ARG_COUNT_OUTSIDE, "count_outside");
	summary = diff_relations(&request);
	warn_of_doubts(&summary);
	row_add_cstring(&row, diff_status_names[summary.status]);
	row_add_summary(&row, &summary);
	return row_result(&row, fcinfo);
}

SQL_FUNCTION(dbt_state_schema_diff);

Datum
dbt_state_schema_diff(PG_FUNCTION_ARGS)
{
	static const char *const change_names[] = {"added", "removed", "retyped"};
	ResultRow row = {.count = 0};
	const Source *sources[2];
	Columns *columns;
	Oid relids[2];
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	read_relids(fcinfo, relids);
	foreach_side(side)
		sources[side] = source_of_relation(relids[side], NULL);
	columns = columns_match(sources[PROD], sources[CI]);
	foreach(cell, columns->all)
	{
		const Column *column = lfirst(cell);

		foreach_side(side)
			if (column->numbers[side])
				require_select(sources[side], column->numbers[side]);
		if (column_change(column) == COLUMN_UNCHANGED)
			continue;
		row_add_cstring(&row, column->name);
		row_add_cstring(&row, change_names[column_change(column)]);
		foreach_side(side)
			row_add_cstring(&row, column->type_names[side]);
		row_emit(&row, fcinfo);
	}
	return (Datum) 0;
}
