/*
 * measures.h
 *		Exact measures of a side's columns, by aggregates that run where the rows are.
 */
#ifndef DBT_STATE_PROFILE_MEASURES_H
#define DBT_STATE_PROFILE_MEASURES_H

#include "diff/diff.h"

/* In the order in which dbt_state_profile_diff lists them. */
typedef enum Measure
{
	MEASURE_NULLS,
	MEASURE_DISTINCT,
	MEASURE_MIN,
	MEASURE_MAX,
	MEASURE_SUM,
	MEASURE_MEAN,
	MEASURE_MEDIAN,
	MEASURE_TOP_VALUES
} Measure;

#define MEASURE_COUNT (MEASURE_TOP_VALUES + 1)

/* A bit for each Measure. */
typedef uint32 MeasureSet;

#define MEASURE_BIT(measure) ((MeasureSet) 1 << (measure))
#define ALL_MEASURES (MEASURE_BIT(MEASURE_COUNT) - 1)

#define TOP_VALUE_COUNT 5

extern const char *const measure_names[];

/* What decides the measures that a type allows. */
typedef enum TypeClass
{
	TYPE_NUMBER,
	TYPE_TIME, /* a date, a time or an interval */
	TYPE_TEXT,
	TYPE_SORTABLE, /* it can be grouped, but has no min() */
	TYPE_OPAQUE	   /* such as json, which is grouped by its text */
} TypeClass;

/* A domain has the class of its base type. */
extern TypeClass class_of_type(Oid type);

/* The measures of one column on one side. */
typedef struct ColumnMeasures
{
	const Column *column;
	MeasureSet wanted;

	/* Missing if it was not wanted or the type does not allow it; null if there is no value. */
	Json values[MEASURE_COUNT];
} ColumnMeasures;

/* Takes Columns.  Returns one ColumnMeasures for each, with no values yet. */
extern ColumnMeasures *column_measures_create(const List *columns, MeasureSet wanted);

/*
 * Fills in the wanted measures, over the side's rows in the plan's window.  It passes over the
 * columns that the side lacks.
 */
extern void measure_side(const DiffPlan *plan, Side side, ColumnMeasures *columns, int count);

/* An element of "top_values". */
extern Json top_value(Json value, int64 count);

#endif
