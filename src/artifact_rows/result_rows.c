/*
 * result_rows.c
 *		run_results.json and sources.json as tables.
 */
#include "postgres.h"

#include <math.h>

#include "utils/timestamp.h"

#include "artifact_rows/row_values.h"
#include "artifact_rows/result_rows.h"

/* Well within what an interval holds. */
#define MAX_SECONDS 1e12

/*
 * The body of both functions.  add_details adds the columns between status and invocation_id.
 */
static Datum
list_outcomes(FunctionCallInfo fcinfo, const char *argument, ArtifactKind kind,
			  void (*add_details)(ResultRow *, const Outcome *))
{
	const Outcomes *outcomes = outcomes_read(argument, optional_jsonb(fcinfo, 0), kind);
	const Artifact *artifact = &outcomes->artifact;
	ResultRow row = {.count = 0};

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < outcomes->count; i++)
	{
		row_add_str(&row, outcomes->items[i].identity.unique_id);
		row_add_str(&row, outcomes->items[i].status);
		add_details(&row, &outcomes->items[i]);
		row_add_text(&row, json_get(artifact->metadata, "invocation_id"));
		row_add_timestamp(&row, &artifact->identity, "metadata.generated_at",
						  json_get(artifact->metadata, "generated_at"));
		row_emit(&row, fcinfo);
	}
	return (Datum) 0;
}

static Json
outcome_member(const Outcome *outcome, const char *key, JsonKinds allowed)
{
	return checked_member(&outcome->identity, outcome->json, key, allowed);
}

/* Takes a number of units of so many seconds each, and raises if that is too long a time. */
static double
seconds_in(const Identity *identity, const char *field, Json number, int unit)
{
	double seconds = unit * json_to_float(number);

	if (fabs(seconds) > MAX_SECONDS)
		bad_argument(errmsg("%s is too large", describe_field(identity, str_from(field))));
	return seconds;
}

/* Adds a number of units as an interval of days and a time, or NULL if it is not set. */
static void
row_add_interval(ResultRow *row, const Identity *identity, const char *field, Json number,
				 int unit)
{
	Interval *interval = palloc0(sizeof(Interval));

	if (!json_is_set(check_json(identity, field, number, JK_NUMBER)))
	{
		row_add_null(row);
		return;
	}
	interval->time =
		(TimeOffset) rint(seconds_in(identity, field, number, unit) * USECS_PER_SEC);
	interval->day = (int32) (interval->time / USECS_PER_DAY);
	interval->time %= USECS_PER_DAY;
	row_add(row, IntervalPGetDatum(interval));
}

static void
add_run_details(ResultRow *row, const Outcome *outcome)
{
	const Identity *identity = &outcome->identity;
	Json seconds = outcome_member(outcome, "execution_time", JK_NUMBER);
	Json affected =
		json_get(outcome_member(outcome, "adapter_response", JK_OBJECT), "rows_affected");
	Json execution = MISSING_JSON;

	foreach_json(phase, require_each(identity, "timing",
									 outcome_member(outcome, "timing", JK_ARRAY), JK_OBJECT))
		if (str_is(json_str(json_get(phase.value, "name")), "execute"))
			execution = phase.value;

	if (json_is_set(seconds))
		row_add(row, Float8GetDatum(seconds_in(identity, "execution_time", seconds, 1)));
	else
		row_add_null(row);
	row_add_timestamp(row, identity, "timing[].started_at", json_get(execution, "started_at"));
	row_add_timestamp(row, identity, "timing[].completed_at",
					  json_get(execution, "completed_at"));

	/* The driver says -1 where it has no count. */
	row_add_bigint(row, identity, "adapter_response.rows_affected",
				   str_is(json_scalar_text(affected), "-1") ? MISSING_JSON : affected);
	row_add_bigint(row, identity, "failures", json_get(outcome->json, "failures"));
	row_add_text(row, outcome_member(outcome, "message", JK_STRING | JK_NUMBER));
	row_add_text(row, outcome_member(outcome, "relation_name", JK_STRING));
}

/* Adds one of dbt's thresholds, such as {"count": 12, "period": "hour"}, as an interval. */
static void
row_add_threshold(ResultRow *row, const Outcome *outcome, const char *field)
{
	static const char *const periods[] = {"minute", "hour", "day", NULL};
	static const int seconds[] = {SECS_PER_MINUTE, SECS_PER_HOUR, SECS_PER_DAY};
	const Identity *identity = &outcome->identity;
	Json threshold = checked_member(identity, outcome_member(outcome, "criteria", JK_OBJECT),
									field, JK_OBJECT);
	Json period = checked_member(identity, threshold, psprintf("%s.period", field), JK_STRING);

	if (json_is_set(period))
		row_add_interval(row, identity, psprintf("%s.count", field),
						 json_get(threshold, "count"),
						 seconds[require_choice(describe_field(identity, str_from(field)),
												periods, json_str(period))]);
	else
		row_add_null(row);
}

static void
add_freshness_details(ResultRow *row, const Outcome *outcome)
{
	const char *age = "max_loaded_at_time_ago_in_s";

	row_add_time(row, (OptionalTime){outcome->has_max_loaded_at, outcome->max_loaded_at});
	row_add_timestamp(row, &outcome->identity, "snapshotted_at",
					  json_get(outcome->json, "snapshotted_at"));
	row_add_interval(row, &outcome->identity, age, json_get(outcome->json, age), 1);
	row_add_threshold(row, outcome, "criteria.warn_after");
	row_add_threshold(row, outcome, "criteria.error_after");
	row_add_text(row, outcome_member(outcome, "error", JK_STRING | JK_NUMBER));
}

void
validate_outcomes(const Outcomes *outcomes)
{
	for (int i = 0; i < outcomes->count; i++)
	{
		ResultRow row = {.count = 0};

		CHECK_FOR_INTERRUPTS();
		if (outcomes->artifact.kind == ARTIFACT_SOURCES)
			add_freshness_details(&row, &outcomes->items[i]);
		else
			add_run_details(&row, &outcomes->items[i]);
	}
}

SQL_FUNCTION(dbt_state_run_results);

Datum
dbt_state_run_results(PG_FUNCTION_ARGS)
{
	return list_outcomes(fcinfo, "run_results", ARTIFACT_RUN_RESULTS, add_run_details);
}

SQL_FUNCTION(dbt_state_source_freshness);

Datum
dbt_state_source_freshness(PG_FUNCTION_ARGS)
{
	return list_outcomes(fcinfo, "sources", ARTIFACT_SOURCES, add_freshness_details);
}
