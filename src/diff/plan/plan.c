/*
 * plan.c
 *		From a request to all that is decided before rows are compared.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_class.h"
#include "pgtime.h"
#include "utils/snapmgr.h"

#include "diff/plan/plan.h"
#include "diff/read/relayed.h"
#include "diff/read/snapshot.h"
#include "engine/relay.h"

/* A connection of postgres_fdw that has the caller's time zone while the plan lasts. */
typedef struct BorrowedZone
{
	const ForeignLink *link;
	const char *own_zone; /* the one that it had before */
} BorrowedZone;

void
check_given_span(Span given)
{
	if (given.start.is_set && given.end.is_set && given.start.value > given.end.value)
		bad_argument(errmsg("since must not be later than until"));
}

static void
check_tolerance(const DiffRequest *request, const char *name, float8 value)
{
	if (!isfinite(value) || value < 0)
		bad_argument(errmsg("%s must be a finite number, and not negative", name));
	if (value > 0 && request->key == NULL)
		bad_argument(errmsg("%s needs a key", name),
					 errdetail("Without one, rows are matched by their exact values."));
}

/* Raises for what is wrong with a request whatever its relations are. */
static void
check_request(const DiffRequest *request)
{
	check_tolerance(request, "tolerance", request->tolerance);
	check_tolerance(request, "absolute_tolerance", request->absolute_tolerance);
	if (request->tolerance >= 1)
		bad_argument(errmsg("tolerance must be less than 1"),
					 errdetail("It is a fraction of the larger value, so 0.01 means 1%%."));
	if (request->event_time == NULL && span_is_bounded(request->given))
		bad_argument(errmsg("since and until need an event_time"));
	check_given_span(request->given);
}

/* Returns the source of one side, which is locked from here on. */
static Source *
open_side(const DiffRequest *request, Side side)
{
	const DiffQuery *query = &request->queries[side];

	if (query->sql)
		return source_of_query(query->sql, query->environment,
							   query->label ? query->label : side_names[side],
							   request->filters[side]);
	return source_of_relation(request->relids[side], request->filters[side]);
}

/*
 * Gives each connection of postgres_fdw that the source uses the caller's time zone, and adds
 * it to the front of the BorrowedZones.  postgres_fdw sets UTC, under which a remote view would
 * compute what its users never see.
 */
static List *
lend_time_zone(List *borrowed, const Source *source)
{
	ListCell *cell;

	foreach(cell, foreign_links(source->scan))
	{
		BorrowedZone *zone = palloc(sizeof(BorrowedZone));

		*zone = (BorrowedZone){
			lfirst(cell),
			set_remote_time_zone(lfirst(cell), pg_get_timezone_name(session_timezone))};
		borrowed = lcons(zone, borrowed);
	}
	return borrowed;
}

/*
 * Locks all that the sides read, and then takes the snapshot.  In that order, a table that was
 * rebuilt while this waited for its lock is in the snapshot.
 */
static void
begin_reading(DiffPlan *plan, Source *const sources[2], List *const column_names[2])
{
	bool is_relayed = is_on_engine() && !plan->request.is_fetched;

	if (is_relayed && !plan->request.uses_active_snapshot)
		begin_relayed_snapshot(
			list_make2_oid(sources[PROD]->from.relid, sources[CI]->from.relid));
	foreach_side(side)
	{
		sources[side]->is_relayed = is_relayed;
		source_lock_inputs(sources[side], column_names[side]);
	}
	if (!plan->request.uses_active_snapshot)
		push_new_snapshot();
	foreach_side(side)
	{
		require_inputs_in_snapshot(sources[side]);
		plan->borrowed_zones = lend_time_zone(plan->borrowed_zones, sources[side]);
	}
}

/* With no event time, the window is unbounded and leaves nothing out. */
static Window
choose_window(const DiffPlan *plan, const Column *event_time)
{
	const DiffRequest *request = &plan->request;

	if (event_time == NULL)
		return (Window){0};
	if (request->known_window)
		return (Window){.event_time = event_time, .span = *request->known_window};
	return window_find(plan->columns, event_time, request->given,
					   request->count_outside ? NEEDS_ROW_COUNTS : NEEDS_WINDOW);
}

/* Sets the plan's RowSpec and tolerances, from its columns and its window. */
static void
choose_rows(DiffPlan *plan)
{
	const List *compared = plan->columns->compared;
	const Window *window = &plan->window;
	Tolerance asked = {plan->request.tolerance, plan->request.absolute_tolerance};
	Tolerance *tolerances = palloc(list_length(compared) * sizeof(Tolerance));
	Encoding *encodings = palloc(list_length(compared) * sizeof(Encoding));

	for (int i = 0; i < list_length(compared); i++)
	{
		const Column *column = list_nth(compared, i);

		tolerances[i] =
			column->is_key ? NO_TOLERANCE : tolerance_for_types(column->types, asked);
		encodings[i] = encoding_for_types(column->types, tolerances[i]);
	}
	plan->tolerances = tolerances;
	plan->rows = (RowSpec){.columns = column_names(compared),
						   .encodings = encodings,
						   .key_count = plan->columns->key_count};

	/* A window that holds every row is not worth a test on each. */
	if (window->event_time && (plan->request.known_window || window_leaves_out(window, PROD) ||
							   window_leaves_out(window, CI)))
	{
		plan->rows.event_time = window->event_time->name;
		plan->rows.window = window->is_disjoint ? EMPTY_SPAN : window->span;
	}
}

/* Sets how each side is read.  choose_rows must come first. */
static void
choose_readings(DiffPlan *plan)
{
	const Columns *columns = plan->columns;
	bool must_fetch_all = false;

	foreach_side(side)
	{
		ReadOptions options = {.shown = column_names(columns->shown[side]),
							   .may_use_sites = columns->compared != NIL,
							   .wants_window_only = !plan->request.count_outside};
		const Reading *reading = reading_choose(columns->sources[side], &plan->rows, options);

		plan->readings[side] = reading;
		must_fetch_all |= reading->method == READ_BY_QUERY && source_is_remote(reading->source);
	}

	/*
	 * A remote side that cannot sum its own rows would cross the network twice: once to be
	 * summed here, and once to be paired.  So in that case the other side is fetched whole too.
	 */
	foreach_side(side)
		if (must_fetch_all && plan->readings[side]->method == READ_ON_SITES)
			plan->readings[side] = reading_by_query(plan->readings[side]);
}

const DiffPlan *
diff_plan(const DiffRequest *request)
{
	DiffPlan *plan = palloc0(sizeof(DiffPlan));
	const Column *event_time = NULL;
	Source *sources[2];
	List *needed[2];
	Columns *columns;

	check_request(request);
	plan->request = *request;
	foreach_side(side)
		sources[side] = open_side(request, side);
	plan->columns = columns = columns_match(sources[PROD], sources[CI]);
	columns_choose(columns, request->key, request->columns, request->exclude_columns);
	if (request->event_time)
		event_time = require_event_time(columns, str_from(request->event_time));
	foreach_side(side)
	{
		needed[side] = column_names(columns->shown[side]);
		if (event_time)
			needed[side] = lappend(needed[side], pstrdup(event_time->name));
	}

	begin_reading(plan, sources, needed);
	plan->window = choose_window(plan, event_time);
	choose_rows(plan);
	choose_readings(plan);
	return plan;
}

void
diff_query_side(const DiffPlan *plan, Side side, const char *outputs, const char *tail,
				RowReader reader, void *argument)
{
	const Source *source = plan->columns->sources[side];
	Select select = {.outputs = outputs,
					 .condition = rowspec_condition(&plan->rows, source->columns),
					 .tail = tail};

	source_run(source, select, reader, argument);
}

void
diff_end(const DiffPlan *plan)
{
	const Source *const *sources = plan->columns->sources;
	ListCell *cell;

	Assert(ActiveSnapshotSet());
	foreach(cell, plan->borrowed_zones)
	{
		const BorrowedZone *zone = lfirst(cell);

		require_remote_tables_in_snapshot(zone->link);
		set_remote_time_zone(zone->link, zone->own_zone);
	}
	if (sources[PROD]->is_relayed)
		require_relayed_tables_in_snapshot();
	else if (sources[PROD]->kind == RELKIND_VIEW || sources[CI]->kind == RELKIND_VIEW)
		require_locked_tables_in_snapshot();
	if (!plan->request.uses_active_snapshot)
		PopActiveSnapshot();
}

Window
diff_overlap(const Oid relids[2], const char *event_time)
{
	DiffPlan plan = {0};
	Source *sources[2];
	const Column *column;
	List *needed;

	foreach_side(side)
		sources[side] = source_of_relation(relids[side], NULL);
	plan.columns = columns_match(sources[PROD], sources[CI]);
	column = require_event_time(plan.columns, str_from(event_time));
	needed = list_make1(pstrdup(column->name));
	begin_reading(&plan, sources, (List *[]){needed, needed});
	plan.window = window_find(plan.columns, column, UNBOUNDED, NEEDS_EXTENTS);
	diff_end(&plan);
	return plan.window;
}
