/*
 * span.h
 *		A span of event times, as a test in C and as a condition in SQL.
 */
#ifndef DBT_STATE_DIFF_SPAN_H
#define DBT_STATE_DIFF_SPAN_H

#include "util/call.h"

/* Both ends are included, and one that is not set leaves that end open. */
typedef struct Span
{
	OptionalTime start;
	OptionalTime end;
} Span;

/* The span that holds every time, and one that holds none. */
#define UNBOUNDED ((Span) {{0}, {0}})
#define EMPTY_SPAN ((Span) {{true, DT_NOEND}, {true, DT_NOBEGIN}})

/* A column of event times. */
typedef struct TimeColumn
{
	const char *name;
	Oid type; /* never a domain */
} TimeColumn;

/* Is it date, timestamp or timestamptz, or a domain over one? */
extern bool is_event_time_type(Oid type);

/*
 * Finds a column of event times.  Raises if there is none of this name, or it has another type.
 */
extern TimeColumn time_column(TupleDesc columns, const char *name);

/*
 * The instant of a value of a TimeColumn's type.  A date is its midnight in UTC, and every
 * finite date after the last timestamp is END_TIMESTAMP.
 */
extern Timestamp time_of_value(Oid type, Datum value);

/* Is either end set? */
static inline bool
span_is_bounded(Span span)
{
	return span.start.is_set || span.end.is_set;
}

static inline bool
span_holds(Span span, Timestamp time)
{
	return !(span.start.is_set && time < span.start.value) &&
		   !(span.end.is_set && time > span.end.value);
}

/*
 * These return SQL that means the same under any settings: that the column compares so with a
 * time, as by "<", or that it lies in a span.  A NULL time passes neither.
 */
extern char *time_condition(TimeColumn column, const char *comparison, Timestamp time);
extern char *span_condition(TimeColumn column, Span span);

#endif
