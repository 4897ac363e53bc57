/*
 * plan.c
 *		Choosing how each side is read, and whether workers take part.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/paths.h"

#include "diff/encoder.h"
#include "diff/pair.h"
#include "diff/plan.h"
#include "diff/query.h"
#include "diff/scan.h"
#include "diff/settings.h"

/* Under a tolerance numerics are cut short, by far less than this. */
#define SMALLEST_TOLERANCE 1e-40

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

Job *
scan_sides(const DiffRequest *request, const DiffSummary *summary, const char *const filters[2])
{
	const Columns *columns = summary->columns;
	JobSpec spec = plan_job(request, summary);
	const char *queries[2];
	Job *job;

	foreach_side(side)
		queries[side] = side_query(
			columns, side, spec.wants_rows,
			psprintf("%s AND %s", window_condition(&summary->window, side), filters[side]));
	job = job_create(&spec, job_columns(columns, request->tolerance), queries);
	job->title = psprintf("%s with %s", columns->relations[PROD]->whole.name,
						  columns->relations[CI]->whole.name);
	job->last_notice = GetCurrentTimestamp();

	scan_alone(job);
	if (spec.sides[PROD].split_blocks > 0 || spec.sides[CI].split_blocks > 0)
		job_run_in_parallel(job, PHASE_SCAN);
	return job;
}

void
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
