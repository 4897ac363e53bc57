/*
 * stubs.c
 *		The code behind the mirror's functions and opaque types.
 *
 * The extension does not declare these.  The command does, on its private server.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "util/call.h"

/* Each list of modifiers that this backend has met, as "Point,4326".  A typmod is an index. */
static List *modifier_lists = NIL;

SQL_FUNCTION(dbt_state_stub);

Datum
dbt_state_stub(PG_FUNCTION_ARGS)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("function %s can only run in the warehouse",
				   get_func_name(fcinfo->flinfo->fn_oid)));
}

SQL_FUNCTION(dbt_state_opaque_typmod_in);

Datum
dbt_state_opaque_typmod_in(PG_FUNCTION_ARGS)
{
	ArrayIterator modifiers = array_create_iterator(PG_GETARG_ARRAYTYPE_P(0), 0, NULL);
	List *words = NIL;
	MemoryContext caller;
	ListCell *cell;
	Datum modifier;
	bool isnull;
	char *text;

	while (array_iterate(modifiers, &modifier, &isnull))
		if (!isnull)
			words = lappend(words, DatumGetCString(modifier));
	text = join_words(words, ",");
	foreach(cell, modifier_lists)
		if (pg_strcasecmp(lfirst(cell), text) == 0)
			PG_RETURN_INT32(foreach_current_index(cell));

	caller = MemoryContextSwitchTo(TopMemoryContext);
	modifier_lists = lappend(modifier_lists, pstrdup(text));
	MemoryContextSwitchTo(caller);
	PG_RETURN_INT32(list_length(modifier_lists) - 1);
}

SQL_FUNCTION(dbt_state_opaque_typmod_out);

Datum
dbt_state_opaque_typmod_out(PG_FUNCTION_ARGS)
{
	int32 typmod = PG_GETARG_INT32(0);

	if (typmod < 0 || typmod >= list_length(modifier_lists))
		elog(ERROR, "unknown type modifier %d", typmod);
	PG_RETURN_CSTRING(psprintf("(%s)", (char *) list_nth(modifier_lists, typmod)));
}
