/*
 * diff.c
 *		Comparing the rows of two relations or queries: from a request to a plan to a summary.
 */
#include "postgres.h"

#include "diff/diff.h"
#include "diff/read/origin.h"
#include "diff/run/checksums.h"
#include "diff/run/in_warehouse.h"
#include "diff/run/shards.h"

const char *const row_status_names[] = {"added", "removed", "modified", "identical"};
const char *const diff_status_names[] = {"identical", "different", "no_overlap", "ci_behind",
										 "rows_left_out"};

/* Compares the rows in the cheapest way that their readings allow. */
static DiffCounts
count_rows(const DiffPlan *plan)
{
	bool has_sites = plan->readings[PROD]->sites != NIL || plan->readings[CI]->sites != NIL;
	DiffCounts counts;

	if (can_compare_shards(plan))
		return compare_shards(plan);
	if (plan->columns->sources[PROD]->is_relayed && compare_in_warehouse(plan, &counts))
		return counts;
	if (has_sites && compare_by_checksums(plan, &counts))
		return counts;
	return compare_all_rows(plan);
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

/*
 * A difference that was found counts for more than a doubt about the rows outside the window.
 */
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
	if (summary->unexcused[PROD] > 0 || summary->unexcused[CI] > 0)
		return DIFF_ROWS_LEFT_OUT;
	return DIFF_IDENTICAL;
}

DiffSummary
diff_run(const DiffPlan *plan)
{
	const DiffRequest *request = &plan->request;
	const Source *const *sources = plan->columns->sources;
	Excuses excuses = {.given = request->given,
					   .older_prod_rows = request->overlap_is_asked,
					   .fresher_ci_rows = !request->later_rows_are_suspect};
	DiffCounts counts = count_rows(plan);
	DiffSummary summary = {.nonunique_keys = counts.nonunique_keys,
						   .columns = plan->columns,
						   .modified_by_column = counts.modified_by_column,
						   .window = plan->window,
						   .has_outside_counts = request->count_outside,
						   .is_one_relation = is_other_name_for(sources[CI], sources[PROD])};
	const int64 *by_status = counts.rows_by_status;

	Assert(counts.rows[PROD] ==
		   by_status[ROW_IDENTICAL] + by_status[ROW_MODIFIED] + by_status[ROW_REMOVED]);
	Assert(counts.rows[CI] ==
		   by_status[ROW_IDENTICAL] + by_status[ROW_MODIFIED] + by_status[ROW_ADDED]);
	memcpy(summary.rows_by_status, by_status, sizeof(summary.rows_by_status));
	foreach_side(side)
	{
		summary.rows[side] = counts.rows[side];
		if (request->count_outside && window_leaves_out(&plan->window, side))
			summary.outside[side] = Max(0, plan->window.total_rows[side] - counts.rows[side]);
		summary.unexcused[side] = count_unexcused(&plan->window, sources[side], side, excuses);
		summary.row_security_hides[side] = source_may_hide_rows(sources[side]);
	}
	summary.status = status_of(&summary);
	return summary;
}

DiffSummary
diff_relations(const DiffRequest *request)
{
	const DiffPlan *plan = diff_plan(request);
	DiffSummary summary = diff_run(plan);

	diff_end(plan);
	return summary;
}
