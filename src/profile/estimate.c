/*
 * estimate.c
 *		What a sample of a column says of all its values.
 */
#include "postgres.h"

#include <math.h>

#include "utils/float.h"

#include "profile/estimate.h"
#include "profile/measures.h"
#include "util/alloc.h"
#include "util/json_builder.h"

/* A run of equal values in a sample that is sorted by hash. */
typedef struct Repeat
{
	const SampledValue *value;
	int count;
} Repeat;

ColumnSample
column_sample(const RowSample *sample, int column, int64 population)
{
	ColumnSample values = {alloc_array(SampledValue, sample->row_count), 0, population};

	for (int row = 0; row < sample->row_count; row++)
		if (!sample->columns[column][row].is_null)
			values.items[values.count++] = sample->columns[column][row];
	return values;
}

static int
compare_hashes(const void *a, const void *b)
{
	uint64 first = ((const SampledValue *) a)->hash;
	uint64 second = ((const SampledValue *) b)->hash;

	return (first > second) - (first < second);
}

static int
compare_numbers(const void *a, const void *b)
{
	return float8_cmp_internal(((const SampledValue *) a)->number,
							   ((const SampledValue *) b)->number);
}

/*
 * Sorts the values by hash, and makes a Repeat for each distinct one.  Returns how many there
 * are.
 */
static int
find_repeats(ColumnSample values, Repeat **repeats)
{
	int count = 0;

	CHECK_FOR_INTERRUPTS();
	*repeats = alloc_array(Repeat, values.count);
	qsort(values.items, values.count, sizeof(SampledValue), compare_hashes);
	for (int i = 0; i < values.count; i++)
	{
		if (i == 0 || values.items[i].hash != values.items[i - 1].hash)
			(*repeats)[count++].value = &values.items[i];
		(*repeats)[count - 1].count++;
	}
	return count;
}

/* From a count in the sample to one in the whole side. */
static int64
scaled(ColumnSample values, int count)
{
	return (int64) rint((float8) count * (float8) values.population / Max(values.count, 1));
}

/* By the estimator of Haas and Stokes, which ANALYZE uses too. */
int64
estimate_distinct(ColumnSample values)
{
	Repeat *repeats;
	int distinct = find_repeats(values, &repeats);
	float8 sampled = values.count;
	int singles = 0;

	for (int i = 0; i < distinct; i++)
		singles += repeats[i].count == 1;
	pfree(repeats);
	if (values.count == 0 || values.count >= values.population)
		return distinct;
	return (int64) rint(sampled * distinct /
						(sampled - singles + singles * sampled / (float8) values.population));
}

float8
estimate_median(ColumnSample values)
{
	if (values.count == 0)
		return get_float8_nan();
	qsort(values.items, values.count, sizeof(SampledValue), compare_numbers);
	return values.items[(values.count - 1) / 2].number / 2 +
		   values.items[values.count / 2].number / 2;
}

/* The most common first, and then by text, so that the order is always the same. */
static int
compare_repeats(const void *a, const void *b)
{
	const Repeat *first = a;
	const Repeat *second = b;

	return first->count != second->count ? second->count - first->count :
										   strcmp(first->value->text, second->value->text);
}

Json
estimate_top_values(ColumnSample values)
{
	Repeat *repeats;
	int distinct = find_repeats(values, &repeats);
	JsonBuilder array = {0};

	qsort(repeats, distinct, sizeof(Repeat), compare_repeats);
	json_begin_array(&array);

	/* A value that a sample has once may be no more common than any other. */
	for (int i = 0; i < Min(distinct, TOP_VALUE_COUNT) && repeats[i].count > 1; i++)
		json_add_element(&array, top_value(json_of_str(str_from(repeats[i].value->text)),
										   scaled(values, repeats[i].count)));
	return json_end(&array);
}

/* Counts the finite values in bins of equal width from "lowest" to "highest". */
static Json
histogram_of(ColumnSample values, float8 lowest, float8 highest)
{
	int bins[HISTOGRAM_BINS] = {0};
	JsonBuilder array = {0};

	for (int i = 0; i < values.count; i++)
	{
		/* In halves, so that the width of the widest range is finite. */
		float8 position =
			(values.items[i].number / 2 - lowest / 2) / (highest / 2 - lowest / 2);

		if (isfinite(position))
			bins[Min((int) (position * HISTOGRAM_BINS), HISTOGRAM_BINS - 1)]++;
	}
	json_begin_array(&array);
	for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
		json_add_element(&array, json_of_integer(scaled(values, bins[bin])));
	return json_end(&array);
}

Json
estimate_histograms(const ColumnSample values[2])
{
	float8 lowest = get_float8_infinity();
	float8 highest = -get_float8_infinity();
	JsonBuilder pair = {0};

	foreach_side(side)
	{
		for (int i = 0; i < values[side].count; i++)
		{
			float8 number = values[side].items[i].number;

			if (!isfinite(number))
				continue;
			lowest = Min(lowest, number);
			highest = Max(highest, number);
		}
	}
	if (!(lowest < highest))
		return MISSING_JSON;

	json_begin_array(&pair);
	foreach_side(side)
		json_add_element(&pair, histogram_of(values[side], lowest, highest));
	return json_end(&pair);
}
