/*
 * estimate.h
 *		What a sample of a column says of all its values.  Each is exact if the sample is whole.
 */
#ifndef DBT_STATE_PROFILE_ESTIMATE_H
#define DBT_STATE_PROFILE_ESTIMATE_H

#include "profile/row_sample.h"

#define HISTOGRAM_BINS 8

/* The values of a sampled column that are not NULL. */
typedef struct ColumnSample
{
	SampledValue *items; /* these functions reorder them */
	int count;
	int64 population; /* how many the whole side has */
} ColumnSample;

/*
 * Copies the values of one column of a sample.  "population" is the number of values that are
 * not NULL on the whole side.
 */
extern ColumnSample column_sample(const RowSample *sample, int column, int64 population);

extern int64 estimate_distinct(ColumnSample values);

/* NaN if there are no values.  The sample must have numbers. */
extern float8 estimate_median(ColumnSample values);

/*
 * As in dbt_state_profile_diff, but with each value as text, and only values that the sample
 * has more than once.  The sample must have texts.
 */
extern Json estimate_top_values(ColumnSample values);

/*
 * An array with a histogram for each side, which counts its rows in the same HISTOGRAM_BINS
 * bins.  Missing unless the samples have two different finite numbers.
 */
extern Json estimate_histograms(const ColumnSample values[2]);

#endif
