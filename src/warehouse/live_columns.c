/*
 * live_columns.c
 *		The columns that a relation has now.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_attribute.h"
#include "utils/syscache.h"

#include "warehouse/live_columns.h"

List *
live_columns(Oid relid)
{
	List *columns = NIL;

	for (AttrNumber number = 1;; number++)
	{
		HeapTuple tuple =
			SearchSysCache2(ATTNUM, ObjectIdGetDatum(relid), Int16GetDatum(number));
		Form_pg_attribute attribute;

		if (!HeapTupleIsValid(tuple))
			return columns;
		attribute = (Form_pg_attribute) GETSTRUCT(tuple);
		if (!attribute->attisdropped)
		{
			LiveColumn *column = palloc(sizeof(LiveColumn));

			*column = (LiveColumn){number, pstrdup(NameStr(attribute->attname))};
			columns = lappend(columns, column);
		}
		ReleaseSysCache(tuple);
	}
}
