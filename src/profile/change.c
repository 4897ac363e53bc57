/*
 * change.c
 *		By how much a column has changed, quickly and without giving its values away.
 *
 * Each side is scanned once, for the measures that need no sort.  A sample gives the others.
 */
#include "postgres.h"

#include <math.h>

#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/typcache.h"

#include "diff/run/pass.h"
#include "profile/change.h"
#include "profile/estimate.h"
#include "profile/measures.h"
#include "util/alloc.h"
#include "util/json_builder.h"

/* All that is known of one column.  Each array is by Side. */
typedef struct ColumnFacts
{
	const Column *column;
	const Json *measures[2]; /* each by Measure */
	ColumnSample values[2];
	bool is_number;
	bool is_estimated;
} ColumnFacts;

/* Is the column's type of this class on both sides? */
static bool
has_class(const Column *column, TypeClass class)
{
	return class_of_type(column->types[PROD]) == class &&
		   class_of_type(column->types[CI]) == class;
}

/* The exact measures to take of a column: those that need no sort, and may be disclosed. */
static MeasureSet
measures_for(const Column *column, Disclosure disclosure)
{
	MeasureSet range = MEASURE_BIT(MEASURE_MIN) | MEASURE_BIT(MEASURE_MAX);
	MeasureSet nulls = MEASURE_BIT(MEASURE_NULLS);

	if (disclosure == DISCLOSE_COUNTS)
		return nulls;
	if (has_class(column, TYPE_NUMBER))
		return nulls | range | MEASURE_BIT(MEASURE_SUM);
	return has_class(column, TYPE_TIME) ? nulls | range : nulls;
}

/* Adds a member that is an array of prod's value and ci's. */
static void
add_pair(JsonBuilder *object, const char *key, Json prod, Json ci)
{
	JsonBuilder pair = {0};

	json_begin_array(&pair);
	json_add_element(&pair, prod);
	json_add_element(&pair, ci);
	json_add_member(object, key, json_end(&pair));
}

/*
 * The change as a fraction of "before", or NaN if there is no such fraction.  It subtracts
 * before it rounds to float8, so that one cent in a large total is still seen.
 */
static float8
relative_change(Json before, Json after)
{
	Datum difference;

	if (before.kind != JK_NUMBER || after.kind != JK_NUMBER)
		return get_float8_nan();
	if (json_equal(before, after))
		return 0;
	if (json_to_float(before) == 0)
		return get_float8_nan();
	difference = DirectFunctionCall2(numeric_sub, PointerGetDatum(after.data),
									 PointerGetDatum(before.data));
	return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, difference)) /
		   fabs(json_to_float(before));
}

/*
 * Rounds to four digits.  With more, a small table's values could be worked out from the ratio.
 */
static float8
rounded(float8 change)
{
	return isfinite(change) ? strtod(psprintf("%.3e", change), NULL) : change;
}

/* Compares two values of a date or time type, each given as the string that JSON has for it. */
static int
compare_times(Oid type, Json a, Json b)
{
	TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_CMP_PROC_FINFO);
	Oid input;
	Oid parameter;

	getTypeInputInfo(type, &input, &parameter);
	return DatumGetInt32(
		FunctionCall2(&entry->cmp_proc_finfo,
					  OidInputFunctionCall(input, str_to_cstring(json_str(a)), parameter, -1),
					  OidInputFunctionCall(input, str_to_cstring(json_str(b)), parameter, -1)));
}

/*
 * Which way a measure of the column moved: "up", "down" or "same", or just "changed" if the two
 * values have no order, such as a number and NaN.  NULL if a side has no value.
 */
static const char *
direction_of(const Column *column, Json before, Json after)
{
	Oid type = getBaseType(column->types[PROD]);
	int order = 0;

	if (!json_is_set(before) || !json_is_set(after))
		return NULL;
	if (json_equal(before, after))
		return "same";
	if (before.kind == JK_NUMBER && after.kind == JK_NUMBER)
		order = DatumGetInt32(DirectFunctionCall2(numeric_cmp, PointerGetDatum(after.data),
												  PointerGetDatum(before.data)));
	else if (class_of_type(type) == TYPE_TIME && type == getBaseType(column->types[CI]))
		order = compare_times(type, after, before);
	if (order == 0)
		return "changed";
	return order > 0 ? "up" : "down";
}

/* NaN if the side has no values, or no finite total. */
static float8
mean_of(const ColumnFacts *facts, Side side)
{
	if (facts->measures[side][MEASURE_SUM].kind != JK_NUMBER ||
		facts->values[side].population == 0)
		return get_float8_nan();
	return json_to_float(facts->measures[side][MEASURE_SUM]) /
		   (float8) facts->values[side].population;
}

/* Adds the members that DISCLOSE_CHANGES allows. */
static void
add_changes(JsonBuilder *object, const ColumnFacts *facts)
{
	for (Measure measure = MEASURE_MIN; measure <= MEASURE_SUM; measure++)
	{
		Json before = facts->measures[PROD][measure];
		Json after = facts->measures[CI][measure];
		const char *direction = direction_of(facts->column, before, after);
		JsonBuilder move = {0};

		if (direction == NULL)
			continue;
		json_begin_object(&move);
		json_add_text(&move, "direction", direction);
		json_add_float(&move, "relative", rounded(relative_change(before, after)));
		json_add_member(object, psprintf("%s_change", measure_names[measure]), json_end(&move));
	}
	if (!facts->is_number)
		return;
	if (mean_of(facts, PROD) != 0)
		json_add_float(
			object, "mean_change",
			rounded((mean_of(facts, CI) - mean_of(facts, PROD)) / fabs(mean_of(facts, PROD))));
	json_add_member(object, "histogram", estimate_histograms(facts->values));
}

/* Adds the members that only DISCLOSE_VALUES allows. */
static void
add_values(JsonBuilder *object, const ColumnFacts *facts)
{
	for (Measure measure = MEASURE_MIN; measure <= MEASURE_SUM; measure++)
		if (facts->measures[PROD][measure].kind != JK_MISSING)
			add_pair(object, measure_names[measure], facts->measures[PROD][measure],
					 facts->measures[CI][measure]);
	if (facts->is_number)
	{
		add_pair(object, "mean", json_of_float(mean_of(facts, PROD)),
				 json_of_float(mean_of(facts, CI)));
		add_pair(object, "median", json_of_float(estimate_median(facts->values[PROD])),
				 json_of_float(estimate_median(facts->values[CI])));
	}
	add_pair(object, "top_values", estimate_top_values(facts->values[PROD]),
			 estimate_top_values(facts->values[CI]));
}

static Json
facts_to_json(const ColumnFacts *facts, Disclosure disclosure)
{
	JsonBuilder object = {0};

	json_begin_object(&object);
	add_pair(&object, "nulls", facts->measures[PROD][MEASURE_NULLS],
			 facts->measures[CI][MEASURE_NULLS]);
	add_pair(&object, "distinct", json_of_integer(estimate_distinct(facts->values[PROD])),
			 json_of_integer(estimate_distinct(facts->values[CI])));
	json_add_member(&object, "estimated", json_of_bool(facts->is_estimated));
	if (disclosure >= DISCLOSE_CHANGES)
		add_changes(&object, facts);
	if (disclosure >= DISCLOSE_VALUES)
		add_values(&object, facts);
	return json_end(&object);
}

/* Fills in those of the wanted measures that the totals have, and leaves the others wanted. */
static void
take_from_totals(ColumnMeasures *measured, const Totals *totals, Side side)
{
	Json values[3];

	StaticAssertStmt(MEASURE_SUM - MEASURE_MIN + 1 == lengthof(values), "min, max and sum");
	measured->values[MEASURE_NULLS] = json_of_integer(totals->nulls);
	measured->wanted &= ~MEASURE_BIT(MEASURE_NULLS);
	if (!totals_to_json(totals, getBaseType(measured->column->types[side]), values))
		return;
	for (Measure measure = MEASURE_MIN; measure <= MEASURE_SUM; measure++)
		if (measured->wanted & MEASURE_BIT(measure))
			measured->values[measure] = values[measure - MEASURE_MIN];
	measured->wanted = 0;
}

Json
profile_changes(const DiffPlan *plan, const DiffSummary *summary, const List *columns,
				const Disclosure *disclosures)
{
	int count = list_length(columns);
	SampleContent content = SAMPLE_NUMBERS;
	ColumnMeasures *measured[2];
	Totals *totals[2] = {alloc_array(Totals, count), alloc_array(Totals, count)};
	bool has_totals = add_totals(plan, columns, totals);
	RowSample samples[2];
	JsonBuilder profiles = {0};

	Assert(count > 0 && count <= MAX_PROFILED_COLUMNS);
	for (int i = 0; i < count; i++)
		if (disclosures[i] == DISCLOSE_VALUES)
			content = SAMPLE_TEXTS;

	foreach_side(side)
	{
		measured[side] = column_measures_create(columns, 0);
		for (int i = 0; i < count; i++)
		{
			measured[side][i].wanted = measures_for(list_nth(columns, i), disclosures[i]);
			if (has_totals)
				take_from_totals(&measured[side][i], &totals[side][i], side);
		}
		measure_side(plan, side, measured[side], count);
		samples[side] = sample_rows(plan, summary->rows[side], side, columns, content);
	}

	json_begin_object(&profiles);
	for (int i = 0; i < count; i++)
	{
		const Column *column = list_nth(columns, i);
		ColumnFacts facts = {.column = column,
							 .is_number = has_class(column, TYPE_NUMBER),
							 .is_estimated = !samples[PROD].is_whole || !samples[CI].is_whole};

		foreach_side(side)
		{
			int64 nulls = (int64) json_to_float(measured[side][i].values[MEASURE_NULLS]);

			facts.measures[side] = measured[side][i].values;
			facts.values[side] = column_sample(&samples[side], i, summary->rows[side] - nulls);
		}
		json_add_member(&profiles, column->name, facts_to_json(&facts, disclosures[i]));
		foreach_side(side)
			pfree(facts.values[side].items);
	}
	return json_end(&profiles);
}
