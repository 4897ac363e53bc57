/*
 * sorter.c
 *		Sorting strings by their bytes, on disk if need be.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/typcache.h"

#include "diff/pair/sorter.h"
#include "compat.h"

struct Sorter
{
	Tuplesortstate *sort;
	int64 remaining; /* of the limit */
	bool is_sorted;
	void *current; /* the item that was last returned */
};

Sorter *
sorter_begin(Size memory, int64 limit)
{
	Sorter *sorter = palloc0(sizeof(Sorter));

	sorter->sort = tuplesort_begin_datum(
		BYTEAOID, lookup_type_cache(BYTEAOID, TYPECACHE_LT_OPR)->lt_opr, InvalidOid, false,
		(int) (memory / 1024), NULL, limit == NO_LIMIT ? 0 : TUPLESORT_ALLOWBOUNDED);
	if (limit != NO_LIMIT)
		tuplesort_set_bound(sorter->sort, limit);
	sorter->remaining = limit;
	return sorter;
}

void
sorter_add(Sorter *sorter, Str item)
{
	Datum bytes = str_to_datum(item);

	Assert(!sorter->is_sorted);
	CHECK_FOR_INTERRUPTS();
	tuplesort_putdatum(sorter->sort, bytes, false);
	pfree(DatumGetPointer(bytes));
}

bool
sorter_next(Sorter *sorter, Str *item)
{
	Datum bytes;
	bool isnull;

	CHECK_FOR_INTERRUPTS();
	if (!sorter->is_sorted)
		tuplesort_performsort(sorter->sort);
	sorter->is_sorted = true;
	if (sorter->current)
		pfree(sorter->current);
	sorter->current = NULL;

	if (sorter->remaining-- <= 0 || !tuplesort_copy_next_datum(sorter->sort, &bytes, &isnull))
		return false;
	sorter->current = DatumGetPointer(bytes);
	*item = str_of_datum(bytes);
	return true;
}

void
sorter_end(Sorter *sorter)
{
	tuplesort_end(sorter->sort);
}
