/*
 * functions.c
 *		dbt_state_profile_diff.
 */
#include "postgres.h"

#include "profile/measures.h"

enum
{
	ARG_PROD,
	ARG_CI,
	ARG_EVENT_TIME,
	ARG_COLUMNS,
	ARG_EXCLUDE_COLUMNS,
	ARG_SINCE,
	ARG_UNTIL
};

static DiffRequest
read_request(FunctionCallInfo fcinfo)
{
	require_argument(fcinfo, ARG_PROD, "prod");
	require_argument(fcinfo, ARG_CI, "ci");
	return (DiffRequest){
		.relids = {PG_GETARG_OID(ARG_PROD), PG_GETARG_OID(ARG_CI)},
		.event_time = optional_text(fcinfo, ARG_EVENT_TIME),
		.columns = optional_words(fcinfo, ARG_COLUMNS, "columns"),
		.exclude_columns = optional_words(fcinfo, ARG_EXCLUDE_COLUMNS, "exclude_columns"),
		.given = {optional_time(fcinfo, ARG_SINCE), optional_time(fcinfo, ARG_UNTIL)}};
}

/* The Columns that the request chose, also those that only one side has. */
static List *
chosen_columns(const Columns *columns)
{
	List *chosen = NIL;
	ListCell *cell;

	foreach(cell, columns->all)
		if (((Column *) lfirst(cell))->is_chosen)
			chosen = lappend(chosen, lfirst(cell));
	return chosen;
}

/* Makes a result row for each measure that the column has on either side. */
static void
emit_measures(FunctionCallInfo fcinfo, const ColumnMeasures *prod, const ColumnMeasures *ci)
{
	for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
	{
		ResultRow row = {.count = 0};

		if (prod->values[measure].kind == JK_MISSING && ci->values[measure].kind == JK_MISSING)
			continue;
		row_add_cstring(&row, prod->column->name);
		row_add_cstring(&row, measure_names[measure]);
		row_add_json(&row,
					 json_is_set(prod->values[measure]) ? prod->values[measure] : MISSING_JSON);
		row_add_json(&row,
					 json_is_set(ci->values[measure]) ? ci->values[measure] : MISSING_JSON);
		row_emit(&row, fcinfo);
	}
}

SQL_FUNCTION(dbt_state_profile_diff);

Datum
dbt_state_profile_diff(PG_FUNCTION_ARGS)
{
	DiffRequest request = read_request(fcinfo);
	const DiffPlan *plan;
	ColumnMeasures *measured[2];
	List *columns;

	InitMaterializedSRF(fcinfo, 0);
	plan = diff_plan(&request);
	if (plan->window.misses_all_times)
		bad_argument(errmsg("there is no overlap to profile in event_time column \"%s\"",
							plan->window.event_time->name),
					 errhint("Leave out event_time to profile all rows, or pass other values "
							 "for since and until."));

	columns = chosen_columns(plan->columns);
	if (columns == NIL)
		bad_argument(errmsg("there is no column to profile"));
	foreach_side(side)
	{
		measured[side] = column_measures_create(columns, ALL_MEASURES);
		measure_side(plan, side, measured[side], list_length(columns));
	}
	diff_end(plan);

	for (int i = 0; i < list_length(columns); i++)
		emit_measures(fcinfo, &measured[PROD][i], &measured[CI][i]);
	return (Datum) 0;
}
