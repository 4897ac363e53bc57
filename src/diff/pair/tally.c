/*
 * tally.c
 *		Comparing and counting the records that the pairing has matched up.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "diff/pair/tally.h"

Tally *
tally_begin(RecordLayout layout, const Tolerance *tolerances, Spill *differences)
{
	Tally *tally = palloc0(sizeof(Tally));

	Assert(layout.key_count <= layout.column_count);
	tally->layout = layout;
	tally->differences = differences;
	tally->modified_by_column = palloc0(layout.column_count * sizeof(int64));
	tally->changed = palloc(layout.column_count * sizeof(int));
	tally->tolerances = palloc0(layout.column_count * sizeof(ToleranceTest));
	for (int column = 0; column < layout.column_count; column++)
		if (tolerance_is_set(tolerances[column]))
			tally->tolerances[column] = tolerance_test(tolerances[column]);
	initStringInfo(&tally->pair);
	tally->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state pair", ALLOCSET_DEFAULT_SIZES);
	return tally;
}

/* Are two unequal cells within the tolerance of their column? */
static bool
is_tolerated(Tally *tally, int column, const char *prod, const char *ci)
{
	MemoryContext caller;
	bool tolerated;

	if (!tolerance_is_set(tally->tolerances[column].limits))
		return false;
	caller = MemoryContextSwitchTo(tally->scratch);
	tolerated = within_tolerance(&tally->tolerances[column], prod, ci);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(tally->scratch);
	return tolerated;
}

int
find_changed_columns(Tally *tally, Str prod, Str ci)
{
	const char *a = prod.data;
	const char *b = ci.data;
	int count = 0;

	Assert(tally->layout.key_count > 0);
	for (int column = 0; column < tally->layout.column_count; column++)
	{
		if ((*a != *b || memcmp(a, b, cell_size(a)) != 0) && !is_tolerated(tally, column, a, b))
			tally->changed[count++] = column;
		a += cell_size(a);
		b += cell_size(b);
	}
	Assert(a < prod.data + prod.len && b < ci.data + ci.len);
	return count;
}

bool
tally_pair(Tally *tally, Str prod, Str ci)
{
	const RecordLayout *layout = &tally->layout;
	int count = 0;

	if (!str_equal(record_cells(layout, prod), record_cells(layout, ci)))
	{
		if (!str_starts_with(ci, record_key(layout, prod)))
			return false;
		count = find_changed_columns(tally, prod, ci);
	}

	tally->rows_by_status[count > 0 ? ROW_MODIFIED : ROW_IDENTICAL]++;
	for (int i = 0; i < count; i++)
		tally->modified_by_column[tally->changed[i]]++;
	if (count > 0 && layout->has_locators)
	{
		resetStringInfo(&tally->pair);
		str_append(&tally->pair, prod);
		append_suffix(&tally->pair, ci);
		spill_add(tally->differences, ROW_MODIFIED, str_of_buffer(&tally->pair));
	}
	return true;
}

void
tally_leftover(Tally *tally, Str record)
{
	const RecordLayout *layout = &tally->layout;
	RowStatus status = record_side(layout, record) == PROD ? ROW_REMOVED : ROW_ADDED;

	tally->rows_by_status[status]++;
	if (layout->has_locators)
		spill_add(tally->differences, status, record);
}
