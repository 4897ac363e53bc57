/*
 * span.c
 *		A span of event times, as a test in C and as a condition in SQL.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/date.h"
#include "utils/lsyscache.h"

#include "diff/read/citus.h"
#include "diff/read/source.h"
#include "diff/read/span.h"
#include "util/settings.h"

bool
is_event_time_type(Oid type)
{
	type = getBaseType(type);
	return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

TimeColumn
time_column(TupleDesc columns, const char *name)
{
	Oid type = TupleDescAttr(columns, require_column(columns, name))->atttypid;

	if (!is_event_time_type(type))
		bad_argument(
			errmsg("event_time column \"%s\" has type %s", name, format_type_be(type)));
	return (TimeColumn){name, getBaseType(type)};
}

Timestamp
time_of_value(Oid type, Datum value)
{
	DateADT date;

	if (type != DATEOID)
		return DatumGetTimestamp(value);
	date = DatumGetDateADT(value);
	if (DATE_NOT_FINITE(date))
		return DATE_IS_NOBEGIN(date) ? DT_NOBEGIN : DT_NOEND;
	return Min(date, TIMESTAMP_END_JULIAN - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
}

/*
 * Citus prints a constant in the caller's DateStyle, and its workers read it in their own.  It
 * leaves a cast from text alone, but the planner cannot prune partitions by one.
 */
static bool
constants_may_be_misread(void)
{
	return DateStyle != USE_ISO_DATES && is_citus_installed();
}

/* A date compares with a timestamp in no time zone, so that indexes and pruning apply. */
char *
time_condition(TimeColumn column, const char *comparison, Timestamp time)
{
	bool has_zone = column.type == TIMESTAMPTZOID;
	int level = pin_output_settings();
	Datum text = DirectFunctionCall1(has_zone ? timestamptz_out : timestamp_out,
									 TimestampGetDatum(time));

	restore_settings(level);
	return psprintf("%s OPERATOR(pg_catalog.%s) %s%s::pg_catalog.%s",
					quote_identifier(column.name), comparison,
					quote_literal_cstr(DatumGetCString(text)),
					constants_may_be_misread() ? "::pg_catalog.text" : "",
					has_zone ? "timestamptz" : "timestamp");
}

char *
span_condition(TimeColumn column, Span span)
{
	if (!span_is_bounded(span))
		return psprintf("%s IS NOT NULL", quote_identifier(column.name));
	return psprintf("%s AND %s",
					span.start.is_set ? time_condition(column, ">=", span.start.value) : "true",
					span.end.is_set ? time_condition(column, "<=", span.end.value) : "true");
}
