/*
 * call.c
 *		The arguments and result rows of a SQL-callable function.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/array.h"

#include "util/alloc.h"
#include "util/call.h"
#include "util/json_builder.h"

/* Between "make install" and the update, a new library serves the old SQL declarations. */
pg_noreturn static void
refuse_old_declaration(void)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("dbt_state is older in this database than its library: "
				   "run ALTER EXTENSION dbt_state UPDATE"));
}

void
require_declared_arguments(FunctionCallInfo fcinfo, int count)
{
	if (PG_NARGS() < count)
		refuse_old_declaration();
}

void
require_argument(FunctionCallInfo fcinfo, int position, const char *name)
{
	if (PG_ARGISNULL(position))
		bad_argument(errmsg("%s must not be NULL", name));
}

const Jsonb *
optional_jsonb(FunctionCallInfo fcinfo, int position)
{
	return PG_ARGISNULL(position) ? NULL : PG_GETARG_JSONB_P(position);
}

const char *
optional_text(FunctionCallInfo fcinfo, int position)
{
	return PG_ARGISNULL(position) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(position));
}

const StrArray *
optional_words(FunctionCallInfo fcinfo, int position, const char *name)
{
	StrArray *words;
	Datum *elements;
	bool *nulls;

	if (PG_ARGISNULL(position))
		return NULL;

	words = palloc(sizeof(StrArray));
	deconstruct_array(PG_GETARG_ARRAYTYPE_P(position), TEXTOID, -1, false, TYPALIGN_INT,
					  &elements, &nulls, &words->count);
	words->items = alloc_array(Str, words->count);
	for (int i = 0; i < words->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (nulls[i])
			bad_argument(errmsg("%s must not contain NULL", name));
		words->items[i] = str_of_datum(elements[i]);
	}
	return words;
}

OptionalTime
optional_time(FunctionCallInfo fcinfo, int position)
{
	if (PG_ARGISNULL(position))
		return (OptionalTime){0};
	return (OptionalTime){true, PG_GETARG_TIMESTAMPTZ(position)};
}

int64
optional_count(FunctionCallInfo fcinfo, int position, const char *name, int64 if_null)
{
	if (PG_ARGISNULL(position))
		return if_null;
	if (PG_GETARG_INT64(position) < 0)
		bad_argument(errmsg("%s must not be negative", name));
	return PG_GETARG_INT64(position);
}

bool
bool_argument(FunctionCallInfo fcinfo, int position, const char *name)
{
	require_argument(fcinfo, position, name);
	return PG_GETARG_BOOL(position);
}

int
choice_argument(FunctionCallInfo fcinfo, int position, const char *name, Choices choices)
{
	require_argument(fcinfo, position, name);
	return require_choice(name, choices, str_of_datum(PG_GETARG_DATUM(position)));
}

void
row_add(ResultRow *row, Datum value)
{
	Assert(row->count < MAX_RESULT_COLUMNS);
	row->values[row->count] = value;
	row->nulls[row->count++] = false;
}

void
row_add_null(ResultRow *row)
{
	row_add(row, (Datum) 0);
	row->nulls[row->count - 1] = true;
}

void
row_add_str(ResultRow *row, Str value)
{
	row_add(row, str_to_datum(value));
}

void
row_add_cstring(ResultRow *row, const char *value)
{
	if (value)
		row_add_str(row, str_from(value));
	else
		row_add_null(row);
}

void
row_add_cstrings(ResultRow *row, const List *values)
{
	Datum *elements = alloc_array(Datum, list_length(values));
	ListCell *cell;

	foreach(cell, values)
	{
		CHECK_FOR_INTERRUPTS();
		elements[foreach_current_index(cell)] = CStringGetTextDatum(lfirst(cell));
	}
	row_add(row, PointerGetDatum(construct_array(elements, list_length(values), TEXTOID, -1,
												 false, TYPALIGN_INT)));
}

void
row_add_json(ResultRow *row, Json value)
{
	if (value.kind == JK_MISSING)
		row_add_null(row);
	else
		row_add(row, json_to_datum(value));
}

void
row_add_time(ResultRow *row, OptionalTime time)
{
	if (time.is_set)
		row_add(row, TimestampTzGetDatum(time.value));
	else
		row_add_null(row);
}

/* A declaration with other columns than the library fills is that of another release. */
static void
check_width(const ResultRow *row, TupleDesc type)
{
	if (type == NULL || row->count != type->natts)
		refuse_old_declaration();
}

void
row_emit(ResultRow *row, FunctionCallInfo fcinfo)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	CHECK_FOR_INTERRUPTS();
	check_width(row, result->setDesc);
	tuplestore_putvalues(result->setResult, result->setDesc, row->values, row->nulls);
	row->count = 0;
}

Datum
row_result(ResultRow *row, FunctionCallInfo fcinfo)
{
	TupleDesc type;

	get_call_result_type(fcinfo, NULL, &type);
	check_width(row, type);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(type), row->values, row->nulls));
}

const StrArray *
str_array_of(const List *names)
{
	StrArray *array;
	ListCell *cell;

	if (names == NIL)
		return NULL;
	array = palloc(sizeof(StrArray));
	*array = (StrArray){palloc(list_length(names) * sizeof(Str)), list_length(names)};
	foreach(cell, names)
		array->items[foreach_current_index(cell)] = str_from(lfirst(cell));
	return array;
}
