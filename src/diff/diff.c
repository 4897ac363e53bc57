/*
 * diff.c
 *		Comparing the rows of two relations, from start to end.
 */
#include "postgres.h"

#include <math.h>

#include "optimizer/cost.h"
#include "optimizer/paths.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"

#include "diff/buckets.h"
#include "diff/encoder.h"
#include "diff/pair.h"
#include "diff/query.h"
#include "diff/samples.h"
#include "diff/scan.h"
#include "diff/settings.h"
#include "util/settings.h"

/* Under a tolerance numerics are cut short, by far less than this. */
#define SMALLEST_TOLERANCE 1e-40

const char *const row_status_names[] = {"added", "removed", "modified", "identical"};
const char *const diff_status_names[] = {"identical", "different", "no_overlap", "ci_behind"};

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

static char *
side_query(const Columns *columns, Side side, bool wants_rows, const char *condition)
{
	const DiffRelation *relation = columns->relations[side];
	bool by_address = wants_rows && relation->has_row_addresses;
	char *outputs =
		column_list(wants_rows && !by_address ? columns->shown[side] : columns->compared);

	if (by_address)
		outputs = psprintf("%s%stableoid, ctid", outputs, outputs[0] ? ", " : "");
	return psprintf("SELECT %s FROM %s WHERE %s", outputs, relation->whole.name, condition);
}

static double
estimated_rows(const DiffRelation *relation, const char *condition)
{
	char *sql = psprintf("SELECT FROM %s WHERE %s", relation->whole.name, condition);

	return query_plan((Statement){sql, relation->whole.relid, true})->planTree->plan_rows;
}

/* For most of a table, a scan in parallel beats the index. */
static bool
prefers_index(const DiffSummary *summary, Side side)
{
	const DiffRelation *relation = summary->columns->relations[side];
	const Window *window = &summary->window;

	return !summary->has_outside_counts && window_leaves_out(window, side) &&
		   has_index_on(relation, window->event_time->numbers[side]) &&
		   estimated_rows(relation, window_condition(window, side)) <
			   estimated_rows(relation, "true") / 2;
}

/* Workers hand over their records in files, so what fits in memory is left to the leader. */
static bool
is_worth_workers(const JobSpec *spec, uint64 bytes)
{
	return spec->participants > 1 && bytes > spec->memory / 2 &&
		   bytes / BLCKSZ >= (uint64) min_parallel_table_scan_size;
}

static JobSpec
plan_job(const DiffRequest *request, const DiffSummary *summary)
{
	const Columns *columns = summary->columns;
	JobSpec spec = {.column_count = list_length(columns->compared),
					.key_count = columns->key_count,
					.tolerance = request->tolerance,
					.wants_rows = request->sample > 0,
					.participants = Min(1 + max_parallel_workers_per_gather,
										diff_memory_kb / MIN_DIFF_MEMORY_KB),
					.memory = (Size) diff_memory_kb * 1024};
	uint64 blocks = columns->relations[PROD]->blocks + columns->relations[CI]->blocks;

	foreach_side(side)
	{
		const DiffRelation *relation = columns->relations[side];
		JobSide *source = &spec.sides[side];

		source->relid = relation->whole.relid;
		source->has_row_addresses = relation->has_row_addresses;
		source->prefers_index = prefers_index(summary, side);
		if (relation->can_split && !source->prefers_index &&
			is_worth_workers(&spec, blocks * BLCKSZ))
			source->split_blocks = relation->longest_table;
	}
	return spec;
}

static JobColumn *
job_columns(const Columns *columns, float8 tolerance)
{
	JobColumn *result = palloc(list_length(columns->compared) * sizeof(JobColumn));
	ListCell *cell;

	foreach(cell, columns->compared)
	{
		const Column *column = lfirst(cell);

		result[foreach_current_index(cell)] =
			(JobColumn){{column->types[PROD], column->types[CI]},
						tolerance >= SMALLEST_TOLERANCE && !column->is_key &&
							types_take_tolerance(column->types)};
	}
	return result;
}

static Job *
scan_sides(const DiffRequest *request, const DiffSummary *summary, const char *filter)
{
	const Columns *columns = summary->columns;
	JobSpec spec = plan_job(request, summary);
	const char *queries[2];
	Job *job;

	foreach_side(side)
		queries[side] =
			side_query(columns, side, spec.wants_rows,
					   psprintf("%s AND %s", window_condition(&summary->window, side), filter));
	job = job_create(&spec, job_columns(columns, request->tolerance), queries);
	job->title = psprintf("%s with %s", columns->relations[PROD]->whole.name,
						  columns->relations[CI]->whole.name);
	job->last_notice = GetCurrentTimestamp();

	scan_alone(job);
	if (spec.sides[PROD].split_blocks > 0 || spec.sides[CI].split_blocks > 0)
		job_run_in_parallel(job, PHASE_SCAN);
	return job;
}

static void
pair_sides(Job *job)
{
	uint64 bytes = 0;

	for (int partition = 0; partition < job->shared->partitions; partition++)
		bytes += spill_extent(job->records, partition).bytes;
	if (is_worth_workers(job->spec, bytes))
		job_run_in_parallel(job, PHASE_PAIR);
	else
		pair_share(job);
}

static int64
rows_read(Job *job, Side side)
{
	return (int64) pg_atomic_read_u64(&job->shared->rows_read[side]);
}

static void
compare_rows(const DiffRequest *request, DiffSummary *summary)
{
	Shortcut shortcut =
		compare_buckets(summary->columns, &summary->window, request->extension_schema);
	Job *job = scan_sides(request, summary, shortcut.filter);

	/* A remote view has answered differently this time, so its checksums prove nothing. */
	if (shortcut.is_taken && (rows_read(job, PROD) != shortcut.unsettled_rows[PROD] ||
							  rows_read(job, CI) != shortcut.unsettled_rows[CI]))
	{
		job_detach(job);
		shortcut = NO_SHORTCUT;
		job = scan_sides(request, summary, shortcut.filter);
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
	if (window->is_disjoint ||
		(summary->rows[PROD] + summary->rows[CI] == 0 &&
		 (window_leaves_out(window, PROD) || window_leaves_out(window, CI))))
		return DIFF_NO_OVERLAP;
	if (summary->rows[PROD] != identical || summary->rows[CI] != identical ||
		columns_with_change(summary, COLUMN_ADDED) ||
		columns_with_change(summary, COLUMN_REMOVED) ||
		columns_with_change(summary, COLUMN_RETYPED))
		return DIFF_DIFFERENT;
	return window->ci_is_behind ? DIFF_CI_BEHIND : DIFF_IDENTICAL;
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
