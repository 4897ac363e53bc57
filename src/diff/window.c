/*
 * window.c
 *		The span of event times that both sides cover.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "utils/date.h"
#include "utils/lsyscache.h"

#include "diff/query.h"
#include "diff/window.h"

bool
is_event_time_type(Oid type)
{
	type = getBaseType(type);
	return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

const Column *
require_event_time(const Columns *columns, Str name)
{
	const Column *column = require_shared_column(columns, "event_time", name);

	foreach_side(side)
	{
		if (!is_event_time_type(column->types[side]))
			bad_argument(errmsg("event_time column \"%s\" of %s has type %s", column->name,
								columns->relations[side]->whole.name, column->type_names[side]),
						 errhint("It must be a date, timestamp or timestamptz."));
	}
	return column;
}

/* A date compares with a timestamp in no time zone, so that indexes and pruning apply. */
static char *
compare_with(const Column *event_time, Side side, const char *operator, OptionalTime time)
{
	bool has_zone = getBaseType(event_time->types[side]) == TIMESTAMPTZOID;
	Datum text = DirectFunctionCall1(has_zone ? timestamptz_out : timestamp_out,
									 TimestampGetDatum(time.value));

	return psprintf("%s OPERATOR(pg_catalog.%s) %s::pg_catalog.%s",
					quote_identifier(event_time->name), operator,
					quote_literal_cstr(DatumGetCString(text)),
					has_zone ? "timestamptz" : "timestamp");
}

static char *
span_condition(const Column *event_time, Side side, Span span)
{
	return psprintf("%s AND %s",
					span.start.is_set ? compare_with(event_time, side, ">=", span.start) :
										"true",
					span.end.is_set ? compare_with(event_time, side, "<=", span.end) : "true");
}

/* Widens an extent by the times in each row, and sums the counts. */
typedef struct Survey
{
	Span extent;
	int64 rows;
} Survey;

static void
widen(Span *extent, Timestamp time)
{
	if (!extent->start.is_set || time < extent->start.value)
		extent->start = (OptionalTime){true, time};
	if (!extent->end.is_set || time > extent->end.value)
		extent->end = (OptionalTime){true, time};
}

static void
read_survey_row(TupleTableSlot *row, void *argument)
{
	Survey *survey = argument;

	for (int i = 0; i < row->tts_nvalid; i++)
	{
		Oid type = getBaseType(TupleDescAttr(row->tts_tupleDescriptor, i)->atttypid);
		Datum value = row->tts_values[i];

		if (row->tts_isnull[i])
			continue;
		if (type == INT8OID)
			survey->rows += DatumGetInt64(value);
		else
			widen(&survey->extent,
				  DatumGetTimestamp(
					  type == DATEOID ? DirectFunctionCall1(date_timestamp, value) : value));
	}
}

static void
survey_part(Survey *survey, const Part *part, const char *outputs, const char *condition)
{
	char *sql = psprintf("SELECT %s FROM %s WHERE %s", outputs, part->name, condition);

	query_run((Statement){.sql = sql, .relid = part->relid}, read_survey_row, survey);
}

/* Exact within the limits.  Of the rows beyond each, one is enough to know that there are some.
 */
static Survey
survey_side(const DiffRelation *relation, const Column *event_time, Side side, Span limits,
			WindowNeeds needs)
{
	const char *name = quote_identifier(event_time->name);
	char *outputs = psprintf("pg_catalog.min(%s), pg_catalog.max(%s)%s", name, name,
							 needs == NEEDS_ROW_COUNTS ? ", pg_catalog.count(*)" : "");
	Survey survey = {UNBOUNDED, 0};
	ListCell *cell;

	/* Only partitions can be skipped: an index has both ends at hand, and a scan passes them.
	 */
	if (needs != NEEDS_WINDOW || relation->kind != RELKIND_PARTITIONED_TABLE ||
		has_index_on(relation, event_time->numbers[side]))
		limits = UNBOUNDED;

	foreach(cell, relation->parts)
	{
		const Part *part = lfirst(cell);

		survey_part(&survey, part, outputs, span_condition(event_time, side, limits));
		if (limits.start.is_set &&
			!(survey.extent.start.is_set && survey.extent.start.value < limits.start.value))
			survey_part(
				&survey, part, name,
				psprintf("%s LIMIT 1", compare_with(event_time, side, "<", limits.start)));
		if (limits.end.is_set &&
			!(survey.extent.end.is_set && survey.extent.end.value > limits.end.value))
			survey_part(
				&survey, part, name,
				psprintf("%s LIMIT 1", compare_with(event_time, side, ">", limits.end)));
	}
	return survey;
}

static Span
overridden(Span span, Span given)
{
	return (Span){given.start.is_set ? given.start : span.start,
				  given.end.is_set ? given.end : span.end};
}

static bool
span_holds(Span span, OptionalTime time)
{
	return time.is_set && !(span.start.is_set && time.value < span.start.value) &&
		   !(span.end.is_set && time.value > span.end.value);
}

static bool
holds_some_time(const Window *window, const DiffRelation *relation, Side side)
{
	Survey survey = {UNBOUNDED, 0};

	if (window->is_disjoint || !window->extents[side].start.is_set)
		return false;
	if (span_holds(window->span, window->extents[side].start) ||
		span_holds(window->span, window->extents[side].end))
		return true;
	survey_part(&survey, &relation->whole, quote_identifier(window->event_time->name),
				psprintf("%s LIMIT 1", span_condition(window->event_time, side, window->span)));
	return survey.extent.start.is_set;
}

Window
window_find(const Columns *columns, const Column *event_time, Span given, WindowNeeds needs)
{
	Window window = {.event_time = event_time};
	const Span *prod = &window.extents[PROD];
	const Span *ci = &window.extents[CI];
	Side smaller =
		columns->relations[PROD]->blocks < columns->relations[CI]->blocks ? PROD : CI;
	Span overlap = UNBOUNDED;
	Span limits = given;

	for (int turn = 0; turn < 2; turn++)
	{
		Side side = turn == 0 ? smaller : !smaller;
		Survey survey = survey_side(columns->relations[side], event_time, side, limits, needs);

		window.extents[side] = survey.extent;
		window.total_rows[side] = survey.rows;
		limits = overridden(survey.extent, given);
	}

	if (prod->start.is_set && ci->start.is_set)
	{
		overlap = (Span){{true, Max(prod->start.value, ci->start.value)},
						 {true, Min(prod->end.value, ci->end.value)}};
		window.ci_is_behind = !given.end.is_set && prod->end.value > ci->end.value;
	}
	window.span = overridden(overlap, given);
	window.is_disjoint = window.span.start.is_set && window.span.end.is_set &&
						 window.span.start.value > window.span.end.value;
	if (window.is_disjoint)
		window.span = UNBOUNDED;
	window.misses_all_times = (prod->start.is_set || ci->start.is_set) &&
							  !holds_some_time(&window, columns->relations[smaller], smaller) &&
							  !holds_some_time(&window, columns->relations[!smaller], !smaller);
	return window;
}

bool
window_leaves_out(const Window *window, Side side)
{
	Span extent = window->extents[side];
	Span span = window->span;

	return extent.start.is_set &&
		   (window->is_disjoint ||
			(span.start.is_set && extent.start.value < span.start.value) ||
			(span.end.is_set && extent.end.value > span.end.value));
}

/* A column without a time zone may hold the caller's local time, which can be ahead of UTC. */
static OptionalTime
present_time(const Column *event_time)
{
	TimestampTz now = GetCurrentTimestamp();
	Timestamp local =
		DatumGetTimestamp(DirectFunctionCall1(timestamptz_timestamp, TimestampTzGetDatum(now)));

	return (OptionalTime){
		true, getBaseType(event_time->types[CI]) == TIMESTAMPTZOID ? now : Max(now, local)};
}

int64
count_unexcused(const Window *window, const DiffRelation *relation, Side side, Excuses excuses)
{
	const Column *column = window->event_time;
	Span extent = window->extents[side];
	Span other = window->extents[!side];
	Survey survey = {UNBOUNDED, 0};
	List *conditions = NIL;

	if (!extent.start.is_set || !other.start.is_set)
		return 0;
	if (!excuses.given.start.is_set && extent.start.value < other.start.value &&
		!(side == PROD && excuses.older_prod_rows))
		conditions = lappend(conditions, compare_with(column, side, "<", other.start));
	if (!excuses.given.end.is_set && extent.end.value > other.end.value)
	{
		OptionalTime last = other.end;

		if (side == CI && excuses.fresher_ci_rows)
			last.value = Max(last.value, present_time(column).value);
		conditions = lappend(conditions, compare_with(column, side, ">", last));
	}
	if (conditions != NIL)
		survey_part(&survey, &relation->whole, "pg_catalog.count(*)",
					psprintf("(%s) AND %s", join_words(conditions, " OR "),
							 span_condition(column, side, excuses.given)));
	return survey.rows;
}

char *
window_condition(const Window *window, Side side)
{
	if (!window->is_disjoint && !window->span.start.is_set && !window->span.end.is_set)
		return "true";
	return psprintf(
		"(%s OR %s IS NULL)",
		window->is_disjoint ? "false" : span_condition(window->event_time, side, window->span),
		quote_identifier(window->event_time->name));
}
