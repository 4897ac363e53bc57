/*
 * diff.c
 *		Comparing the rows of two relations, from start to end.
 */
#include "postgres.h"

#include <math.h>

#include "utils/guc.h"
#include "utils/snapmgr.h"

#include "diff/buckets.h"
#include "diff/plan.h"
#include "diff/samples.h"
#include "util/settings.h"

const char *const row_status_names[] = {"added", "removed", "modified", "identical"};
const char *const diff_status_names[] = {"identical", "different", "no_overlap", "ci_behind",
										 "rows_left_out"};

void
check_given_span(Span given)
{
	if (given.start.is_set && given.end.is_set && given.start.value > given.end.value)
		bad_argument(errmsg("since must not be later than until"));
}

static void
check_request(const DiffRequest *request)
{
	if (!isfinite(request->tolerance) || request->tolerance < 0)
		bad_argument(errmsg("tolerance must be a finite number, and not negative"));
	if (request->tolerance >= 1)
		bad_argument(errmsg("tolerance must be less than 1"),
					 errdetail("It is a fraction of the larger value, so 0.01 means 1%%."));
	if (request->tolerance > 0 && request->key == NULL)
		bad_argument(errmsg("tolerance needs a key"),
					 errdetail("Without one, rows are matched by their exact values."));
	if (request->event_time == NULL &&
		(request->given.start.is_set || request->given.end.is_set))
		bad_argument(errmsg("since and until need an event_time"));
	check_given_span(request->given);
	if (request->relids[PROD] == request->relids[CI])
		ereport(WARNING, errmsg("prod and ci are the same relation"));
}

/* Returns the level to restore. */
static int
pin_reading_settings(void)
{
	int level = NewGUCNestLevel();

	pin_output_settings();
	pin_setting("jit", "off");

	/* Lets a partition that is named directly be skipped by its bounds. */
	pin_setting("constraint_exclusion", "on");
	return level;
}

static int64
rows_read(Job *job, Side side)
{
	return (int64) pg_atomic_read_u64(&job->shared->rows_read[side]);
}

/* Among the rows that checksums settled, by pairing one side's keys with nothing. */
static int64
count_repeated_keys(DiffRequest request, DiffSummary summary, Side side, const char *unsettled)
{
	Columns keys = *summary.columns;
	const char *filters[] = {"false", "false"};
	int64 count;
	Job *job;

	if (keys.key_count > 0)
		keys.compared = list_truncate(list_copy(keys.compared), keys.key_count);
	summary.columns = &keys;
	request.sample = 0;
	filters[side] = psprintf("NOT (%s)", unsettled);

	job = scan_sides(&request, &summary, filters);
	pair_sides(job);
	count = (int64) pg_atomic_read_u64(&job->shared->nonunique_keys);
	job_detach(job);
	return count;
}

static void
compare_rows(const DiffRequest *request, DiffSummary *summary)
{
	Shortcut shortcut =
		compare_buckets(summary->columns, &summary->window, request->extension_schema);
	Job *job = scan_sides(request, summary, (const char *[]){shortcut.filter, shortcut.filter});

	/* A remote view has answered differently this time, so its checksums prove nothing. */
	if (shortcut.is_taken && (rows_read(job, PROD) != shortcut.unsettled_rows[PROD] ||
							  rows_read(job, CI) != shortcut.unsettled_rows[CI]))
	{
		job_detach(job);
		shortcut = NO_SHORTCUT;
		job = scan_sides(request, summary, (const char *[]){shortcut.filter, shortcut.filter});
	}
	if (shortcut.is_taken)
		elog(DEBUG1, "remote checksums settled " INT64_FORMAT " rows of each side",
			 shortcut.identical);
	pair_sides(job);

	foreach_side(side)
		summary->rows[side] = rows_read(job, side) + shortcut.identical;
	for (int status = 0; status <= ROW_IDENTICAL; status++)
		summary->rows_by_status[status] =
			(int64) pg_atomic_read_u64(&job->shared->rows_by_status[status]);
	summary->rows_by_status[ROW_IDENTICAL] += shortcut.identical;
	summary->nonunique_keys =
		(int64) pg_atomic_read_u64(&job->shared->nonunique_keys) + shortcut.nonunique_keys;
	summary->modified_by_column = palloc(job->spec->column_count * sizeof(int64));
	for (int column = 0; column < job->spec->column_count; column++)
		summary->modified_by_column[column] =
			(int64) pg_atomic_read_u64(&job->shared->modified_by_column[column]);

	if (job->spec->wants_rows)
		emit_samples(job, summary->columns, request);
	job_detach(job);

	/* Only one side can be local if the shortcut was taken. */
	foreach_side(side)
		if (shortcut.identical > 1 && summary->columns->relations[side]->has_row_addresses)
			summary->nonunique_keys +=
				count_repeated_keys(*request, *summary, side, shortcut.filter);
}

List *
columns_with_change(const DiffSummary *summary, ColumnChange change)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, summary->columns->all)
	{
		const Column *column = lfirst(cell);

		if (column->is_chosen && column_change(column) == change)
			names = lappend(names, unconstify(char *, column->name));
	}
	return names;
}

static DiffStatus
status_of(const DiffSummary *summary)
{
	const Window *window = &summary->window;
	int64 identical = summary->rows_by_status[ROW_IDENTICAL];

	/* A window that misses every row is no sign that they are the same. */
	if (window->misses_all_times)
		return DIFF_NO_OVERLAP;
	if (summary->rows[PROD] != identical || summary->rows[CI] != identical ||
		columns_with_change(summary, COLUMN_ADDED) ||
		columns_with_change(summary, COLUMN_REMOVED) ||
		columns_with_change(summary, COLUMN_RETYPED))
		return DIFF_DIFFERENT;
	if (window->ci_is_behind)
		return DIFF_CI_BEHIND;
	return summary->unexcused[PROD] + summary->unexcused[CI] > 0 ? DIFF_ROWS_LEFT_OUT :
																   DIFF_IDENTICAL;
}

DiffSummary
diff_relations(const DiffRequest *request)
{
	DiffSummary summary = {.has_outside_counts = request->count_outside};
	const Column *event_time = NULL;
	Columns *columns;
	int level;

	check_request(request);
	level = pin_reading_settings();
	summary.columns = columns = columns_match(request->relids);
	columns_choose(columns, request->key, request->columns, request->exclude_columns);
	if (request->event_time)
		event_time = require_event_time(columns, str_from(request->event_time));

	push_snapshot_for(columns->relations);
	if (event_time)
		summary.window = window_find(columns, event_time, request->given,
									 request->count_outside ? NEEDS_ROW_COUNTS : NEEDS_WINDOW);
	foreach_side(side)
	{
		Excuses excuses = {request->given, request->overlap_is_asked,
						   !request->later_rows_are_suspect};

		summary.unexcused[side] =
			count_unexcused(&summary.window, columns->relations[side], side, excuses);
		summary.row_security_hides[side] = columns->relations[side]->row_security_hides;
	}
	compare_rows(request, &summary);
	PopActiveSnapshot();
	restore_settings(level);

	foreach_side(side)
		if (request->count_outside && window_leaves_out(&summary.window, side))
			summary.outside[side] =
				Max(0, summary.window.total_rows[side] - summary.rows[side]);
	summary.status = status_of(&summary);
	return summary;
}

Window
diff_overlap(const Oid relids[2], const char *event_time)
{
	int level = pin_reading_settings();
	const Columns *columns = columns_match(relids);
	const Column *column = require_event_time(columns, str_from(event_time));
	Window window;

	push_snapshot_for(columns->relations);
	window = window_find(columns, column, UNBOUNDED, NEEDS_EXTENTS);
	PopActiveSnapshot();
	restore_settings(level);
	return window;
}
