/*
 * tally.c
 *		Judging and counting the records that the pairing has matched up.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "diff/tally.h"

Tally *
tally_begin(Job *job)
{
	Tally *tally = palloc0(sizeof(Tally));

	tally->job = job;
	tally->modified_by_column = palloc0(job->spec->column_count * sizeof(int64));
	tally->changed = palloc(job->spec->column_count * sizeof(int));
	tally->tolerance = tolerance_of(job->spec->tolerance);
	initStringInfo(&tally->pair);
	tally->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state pair", ALLOCSET_DEFAULT_SIZES);
	return tally;
}

void
tally_end(Tally *tally)
{
	JobShared *shared = tally->job->shared;

	for (int status = 0; status <= ROW_IDENTICAL; status++)
		pg_atomic_fetch_add_u64(&shared->rows_by_status[status], tally->rows_by_status[status]);
	pg_atomic_fetch_add_u64(&shared->nonunique_keys, tally->nonunique_keys);
	for (int column = 0; column < shared->spec.column_count; column++)
		pg_atomic_fetch_add_u64(&shared->modified_by_column[column],
								tally->modified_by_column[column]);
}

static bool
is_tolerated(Tally *tally, const char *prod, const char *ci)
{
	MemoryContext caller = MemoryContextSwitchTo(tally->scratch);
	bool tolerated = within_tolerance(&tally->tolerance, prod, ci);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(tally->scratch);
	return tolerated;
}

int
find_changed_columns(Tally *tally, Str prod, Str ci)
{
	const Job *job = tally->job;
	const char *a = prod.data;
	const char *b = ci.data;
	int count = 0;

	for (int column = 0; column < job->spec->column_count; column++)
	{
		if ((*a != *b || memcmp(a, b, cell_size(a)) != 0) &&
			!(job->columns[column].is_tolerant && is_tolerated(tally, a, b)))
			tally->changed[count++] = column;
		a += cell_size(a);
		b += cell_size(b);
	}
	return count;
}

bool
tally_pair(Tally *tally, Str prod, Str ci)
{
	const JobSpec *spec = tally->job->spec;
	int count = 0;

	if (!str_equal(record_cells(spec, prod), record_cells(spec, ci)))
	{
		if (!str_starts_with(ci, record_key(spec, prod)))
			return false;
		count = find_changed_columns(tally, prod, ci);
	}

	tally->rows_by_status[count > 0 ? ROW_MODIFIED : ROW_IDENTICAL]++;
	for (int i = 0; i < count; i++)
		tally->modified_by_column[tally->changed[i]]++;
	if (count > 0 && spec->wants_rows)
	{
		resetStringInfo(&tally->pair);
		str_append(&tally->pair, prod);
		append_suffix(&tally->pair, ci);
		spill_add(tally->job->differences, ROW_MODIFIED, str_of_buffer(&tally->pair));
	}
	return true;
}

void
tally_leftover(Tally *tally, Str record)
{
	const JobSpec *spec = tally->job->spec;
	RowStatus status = record_side(spec, record) == PROD ? ROW_REMOVED : ROW_ADDED;

	tally->rows_by_status[status]++;
	if (spec->wants_rows)
		spill_add(tally->job->differences, status, record);
}
