/*
 * window.c
 *		The span of event times that both sides cover.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "diff/plan/window.h"

const Column *
require_event_time(const Columns *columns, Str name)
{
	const Column *column = require_shared_column(columns, "event_time", name);

	foreach_side(side)
	{
		if (!is_event_time_type(column->types[side]))
			bad_argument(errmsg("event_time column \"%s\" of %s has type %s", column->name,
								columns->sources[side]->name, column->type_names[side]),
						 errhint("It must be a date, timestamp or timestamptz."));
	}
	return column;
}

/* What is known of the rows of one side. */
typedef struct Survey
{
	const Source *source;
	TimeColumn column;
	Span extent;
	int64 rows;
} Survey;

static Survey
begin_survey(const Source *source, const Column *event_time)
{
	return (Survey){source, time_column(source->columns, event_time->name), UNBOUNDED, 0};
}

/*
 * Makes the extent hold this time.  END_TIMESTAMP stands for a date after the last timestamp,
 * so the extent then has to reach from the last timestamp to infinity.
 */
static void
widen(Span *extent, Timestamp time)
{
	Timestamp start = time == END_TIMESTAMP ? END_TIMESTAMP - 1 : time;
	Timestamp end = time == END_TIMESTAMP ? DT_NOEND : time;

	if (!extent->start.is_set || start < extent->start.value)
		extent->start = (OptionalTime){true, start};
	if (!extent->end.is_set || end > extent->end.value)
		extent->end = (OptionalTime){true, end};
}

/* Widens the extent by the times in the row, and adds up the counts. */
static void
read_survey_row(TupleTableSlot *row, void *argument)
{
	Survey *survey = argument;

	for (int i = 0; i < row->tts_nvalid; i++)
	{
		if (row->tts_isnull[i])
			continue;
		if (TupleDescAttr(row->tts_tupleDescriptor, i)->atttypid == INT8OID)
			survey->rows += DatumGetInt64(row->tts_values[i]);
		else
			widen(&survey->extent, time_of_value(survey->column.type, row->tts_values[i]));
	}
}

/*
 * Widens the extent by the time of any one row that meets the condition.  The part may be NULL.
 */
static void
survey_one_row(Survey *survey, const FromItem *part, const char *condition)
{
	Select select = {.outputs = quote_identifier(survey->column.name),
					 .from = part,
					 .condition = condition,
					 .tail = "LIMIT 1"};

	source_run(survey->source, select, read_survey_row, survey);
}

/*
 * Finds a side's extent, and counts its rows if that is needed.  An end that lies beyond the
 * limits may be only some time beyond them, since one row is enough to know that there are
 * some.
 */
static Survey
survey_side(const Source *source, const Column *event_time, Span limits, WindowNeeds needs)
{
	const char *name = quote_identifier(event_time->name);
	char *outputs = psprintf("pg_catalog.min(%s), pg_catalog.max(%s)%s", name, name,
							 needs == NEEDS_ROW_COUNTS ? ", pg_catalog.count(*)" : "");
	Survey survey = begin_survey(source, event_time);
	ListCell *cell;

	/*
	 * Limits pay only where they let partitions be skipped.  An index has both true ends at
	 * hand, and a scan of one table passes them anyway.
	 */
	if (needs != NEEDS_WINDOW || source->kind != RELKIND_PARTITIONED_TABLE ||
		has_index_on(source, event_time->name))
		limits = UNBOUNDED;

	foreach(cell, source->parts)
	{
		const FromItem *part = lfirst(cell);
		const char *condition =
			span_is_bounded(limits) ? span_condition(survey.column, limits) : NULL;

		source_run(source, (Select){.outputs = outputs, .from = part, .condition = condition},
				   read_survey_row, &survey);
		if (limits.start.is_set &&
			!(survey.extent.start.is_set && survey.extent.start.value < limits.start.value))
			survey_one_row(&survey, part,
						   time_condition(survey.column, "<", limits.start.value));
		if (limits.end.is_set &&
			!(survey.extent.end.is_set && survey.extent.end.value > limits.end.value))
			survey_one_row(&survey, part, time_condition(survey.column, ">", limits.end.value));
	}
	return survey;
}

/* The span, with each end that "given" sets in place of its own. */
static Span
overridden(Span span, Span given)
{
	return (Span){given.start.is_set ? given.start : span.start,
				  given.end.is_set ? given.end : span.end};
}

/* Is the side's first or last event time in the window? */
static bool
has_end_in_span(const Window *window, Side side)
{
	Span extent = window->extents[side];

	return extent.start.is_set && (span_holds(window->span, extent.start.value) ||
								   span_holds(window->span, extent.end.value));
}

/* Is any event time of either side in the window?  It reads only if the extents cannot tell. */
static bool
holds_some_time(const Window *window, const Columns *columns)
{
	if (window->is_disjoint)
		return false;
	if (has_end_in_span(window, PROD) || has_end_in_span(window, CI))
		return true;
	foreach_side(side)
	{
		Survey survey = begin_survey(columns->sources[side], window->event_time);

		survey_one_row(&survey, NULL, span_condition(survey.column, window->span));
		if (survey.extent.start.is_set)
			return true;
	}
	return false;
}

static double
estimated_rows(const Source *source)
{
	return source->scan->planTree->plan_rows;
}

Window
window_find(const Columns *columns, const Column *event_time, Span given, WindowNeeds needs)
{
	Window window = {.event_time = event_time};
	const Span *prod = &window.extents[PROD];
	const Span *ci = &window.extents[CI];
	bool prod_is_smaller =
		estimated_rows(columns->sources[PROD]) < estimated_rows(columns->sources[CI]);
	Side smaller = prod_is_smaller ? PROD : CI;
	const Side turns[] = {smaller, other_side(smaller)};
	Span overlap = UNBOUNDED;
	Span limits = given;

	/* The smaller side goes first, and its extent limits what is read of the larger. */
	for (Size i = 0; i < lengthof(turns); i++)
	{
		Survey survey = survey_side(columns->sources[turns[i]], event_time, limits, needs);

		window.extents[turns[i]] = survey.extent;
		window.total_rows[turns[i]] = survey.rows;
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
	window.misses_all_times =
		(prod->start.is_set || ci->start.is_set) && !holds_some_time(&window, columns);
	return window;
}

bool
window_leaves_out(const Window *window, Side side)
{
	Span extent = window->extents[side];

	return extent.start.is_set &&
		   (window->is_disjoint || !span_holds(window->span, extent.start.value) ||
			!span_holds(window->span, extent.end.value));
}

/* A column without a time zone may hold the caller's local time, which can be ahead of UTC. */
static Timestamp
present_time(TimeColumn column)
{
	TimestampTz now = GetCurrentTimestamp();
	Datum local = DirectFunctionCall1(timestamptz_timestamp, TimestampTzGetDatum(now));

	return column.type == TIMESTAMPTZOID ? now : Max(now, DatumGetTimestamp(local));
}

int64
count_unexcused(const Window *window, const Source *source, Side side, Excuses excuses)
{
	Span extent = window->extents[side];
	Span other = window->extents[other_side(side)];
	Select count = {.outputs = "pg_catalog.count(*)"};
	List *conditions = NIL;
	Survey survey;
	ListCell *cell;

	if (!extent.start.is_set || !other.start.is_set)
		return 0;
	survey = begin_survey(source, window->event_time);
	if (!excuses.given.start.is_set && extent.start.value < other.start.value &&
		!(side == PROD && excuses.older_prod_rows))
		conditions = lappend(conditions, time_condition(survey.column, "<", other.start.value));
	if (!excuses.given.end.is_set && extent.end.value > other.end.value)
	{
		Timestamp last = other.end.value;

		if (side == CI && excuses.fresher_ci_rows)
			last = Max(last, present_time(survey.column));
		conditions = lappend(conditions, time_condition(survey.column, ">", last));
	}
	if (conditions == NIL)
		return 0;
	count.condition = psprintf("(%s) AND %s", join_words(conditions, " OR "),
							   span_condition(survey.column, excuses.given));
	foreach(cell, source->parts)
	{
		count.from = lfirst(cell);
		source_run(source, count, read_survey_row, &survey);
	}
	return survey.rows;
}
