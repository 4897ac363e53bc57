/*
 * measures.c
 *		Exact measures of a side's columns, by aggregates that run where the rows are.
 *
 * They are all Postgres's own, so postgres_fdw and Citus send them on without this extension.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "profile/measures.h"
#include "util/alloc.h"
#include "util/json_builder.h"

/* A query may have 1,664 outputs, and a column takes up to seven. */
#define COLUMNS_PER_QUERY 200

const char *const measure_names[] = {"nulls", "distinct", "min",	"max",
									 "sum",	  "mean",	  "median", "top_values"};

TypeClass
class_of_type(Oid type)
{
	switch (getBaseType(type))
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case FLOAT4OID:
		case FLOAT8OID:
		case NUMERICOID:
			return TYPE_NUMBER;
		case DATEOID:
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case INTERVALOID:
			return TYPE_TIME;
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
			return TYPE_TEXT;
		default:
			return OidIsValid(lookup_type_cache(getBaseType(type), TYPECACHE_LT_OPR)->lt_opr) ?
					   TYPE_SORTABLE :
					   TYPE_OPAQUE;
	}
}

/* SQL for the column's value in a form that can be sorted and grouped. */
static char *
groupable(const Column *column, Side side)
{
	const char *name = quote_identifier(column->name);

	return class_of_type(column->types[side]) == TYPE_OPAQUE ?
			   psprintf("%s::pg_catalog.text", name) :
			   pstrdup(name);
}

/*
 * SQL for a measure of the column.  NULL if the type does not allow it, or if one aggregate
 * does not give it.
 */
static char *
aggregate_for(Measure measure, const Column *column, Side side)
{
	const char *name = quote_identifier(column->name);
	TypeClass class = class_of_type(column->types[side]);
	bool has_range = class == TYPE_NUMBER || class == TYPE_TIME || class == TYPE_TEXT;

	/* A sum of reals would be kept as a real, and lose most of its digits. */
	const char *summand = getBaseType(column->types[side]) == FLOAT4OID ?
							  psprintf("%s::pg_catalog.float8", name) :
							  name;

	switch (measure)
	{
		case MEASURE_NULLS:
			return psprintf("pg_catalog.count(*) OPERATOR(pg_catalog.-) pg_catalog.count(%s)",
							name);
		case MEASURE_DISTINCT:
			return psprintf("pg_catalog.count(DISTINCT %s)", groupable(column, side));
		case MEASURE_MIN:
			return has_range ? psprintf("pg_catalog.min(%s)", name) : NULL;
		case MEASURE_MAX:
			return has_range ? psprintf("pg_catalog.max(%s)", name) : NULL;
		case MEASURE_SUM:
			return class == TYPE_NUMBER ? psprintf("pg_catalog.sum(%s)", summand) : NULL;
		case MEASURE_MEAN:
			return class == TYPE_NUMBER ? psprintf("pg_catalog.avg(%s)", name) : NULL;
		case MEASURE_MEDIAN:
			if (class == TYPE_NUMBER)
				return psprintf("(pg_catalog.percentile_cont(0.5) WITHIN GROUP "
								"(ORDER BY %s::pg_catalog.float8))::pg_catalog.numeric",
								name);
			return class == TYPE_TIME ?
					   psprintf("pg_catalog.percentile_disc(0.5) WITHIN GROUP (ORDER BY %s)",
								name) :
					   NULL;
		case MEASURE_TOP_VALUES:
			break;
	}
	return NULL;
}

/* Where the outputs of a query go. */
typedef struct Destinations
{
	MemoryContext context;
	List *slots; /* pointers to Json */
	JsonBuilder top_values;
} Destinations;

/* Copies a jsonb column of the row into the context.  An SQL NULL becomes a JSON null. */
static Json
copy_output(TupleTableSlot *row, int position, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Json value = row->tts_isnull[position] ?
					 (Json){"", 0, JK_NULL} :
					 json_root(DatumGetJsonbPCopy(row->tts_values[position]));

	MemoryContextSwitchTo(caller);
	return value;
}

/* A RowReader that puts each output in its slot of the Destinations. */
static void
read_aggregates(TupleTableSlot *row, void *argument)
{
	const Destinations *destinations = argument;
	ListCell *cell;

	foreach(cell, destinations->slots)
		*(Json *) lfirst(cell) =
			copy_output(row, foreach_current_index(cell), destinations->context);
}

/* Takes all the wanted measures of these columns in one query, except the top values. */
static void
measure_together(const DiffPlan *plan, Side side, ColumnMeasures *columns, int count)
{
	Destinations destinations = {.context = CurrentMemoryContext};
	List *outputs = NIL;

	for (ColumnMeasures *measured = columns; measured < columns + count; measured++)
	{
		for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
		{
			char *aggregate =
				measured->column->numbers[side] && (measured->wanted & MEASURE_BIT(measure)) ?
					aggregate_for(measure, measured->column, side) :
					NULL;

			if (aggregate == NULL)
				continue;
			outputs = lappend(outputs, psprintf("pg_catalog.to_jsonb(%s)", aggregate));
			destinations.slots = lappend(destinations.slots, &measured->values[measure]);
		}
	}
	if (outputs != NIL)
		diff_query_side(plan, side, join_words(outputs, ", "), NULL, read_aggregates,
						&destinations);
}

Json
top_value(Json value, int64 count)
{
	JsonBuilder object = {0};

	json_begin_object(&object);
	json_add_member(&object, "value", value);
	json_add_integer(&object, "count", count);
	return json_end(&object);
}

/* A RowReader that adds a value and its count to the top values of the Destinations. */
static void
read_top_value(TupleTableSlot *row, void *argument)
{
	Destinations *destinations = argument;
	Json value = copy_output(row, 0, destinations->context);
	MemoryContext caller = MemoryContextSwitchTo(destinations->context);

	json_add_element(&destinations->top_values,
					 top_value(value, DatumGetInt64(row->tts_values[1])));
	MemoryContextSwitchTo(caller);
}

/*
 * Finds the most common values, in a query of their own.  It groups by the position of an
 * output, because the column's name could be that of another output.
 */
static Json
top_values_of(const DiffPlan *plan, Side side, const Column *column)
{
	Destinations destinations = {.context = CurrentMemoryContext};
	char *value = groupable(column, side);

	json_begin_array(&destinations.top_values);
	diff_query_side(
		plan, side, psprintf("pg_catalog.to_jsonb(%s), pg_catalog.count(*), %s", value, value),
		psprintf("AND %s IS DISTINCT FROM NULL GROUP BY 3 ORDER BY 2 DESC, 3 LIMIT %d", value,
				 TOP_VALUE_COUNT),
		read_top_value, &destinations);
	return json_end(&destinations.top_values);
}

ColumnMeasures *
column_measures_create(const List *columns, MeasureSet wanted)
{
	ColumnMeasures *all = alloc_array(ColumnMeasures, list_length(columns));
	ListCell *cell;

	foreach(cell, columns)
	{
		ColumnMeasures *measured = &all[foreach_current_index(cell)];

		measured->column = lfirst(cell);
		measured->wanted = wanted;
		for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
			measured->values[measure] = MISSING_JSON;
	}
	return all;
}

void
measure_side(const DiffPlan *plan, Side side, ColumnMeasures *columns, int count)
{
	for (int first = 0; first < count; first += COLUMNS_PER_QUERY)
		measure_together(plan, side, columns + first, Min(COLUMNS_PER_QUERY, count - first));

	for (ColumnMeasures *measured = columns; measured < columns + count; measured++)
		if (measured->column->numbers[side] &&
			(measured->wanted & MEASURE_BIT(MEASURE_TOP_VALUES)))
			measured->values[MEASURE_TOP_VALUES] = top_values_of(plan, side, measured->column);
}
