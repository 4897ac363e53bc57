/*
 * estimate.h
 *		What a sample of a column says of all its values.  Each is exact if the sample is whole.
 */
#ifndef DBT_STATE_PROFILE_ESTIMATE_H
#define DBT_STATE_PROFILE_ESTIMATE_H

#include "profile/row_sample.h"

#define HISTOGRAM_BINS 8

/* The values of a sampled column that are not NULL. */
typedef struct Values
{
	SampledValue *items; /* these functions reorder them */
	int count;
	int64 population; /* how many the whole side has */
} Values;

extern Values values_of(const RowSample *sample, int column, int64 population);

extern int64 estimate_distinct(Values values);

/* NaN if there are no values. */
extern float8 estimate_median(Values values);

/* As in dbt_state_profile_diff, with each value as text.  The sample must have texts. */
extern Json estimate_top_values(Values values);

/* For each side, the rows in each of the same bins.  Missing if all values are the same. */
extern Json estimate_histograms(const Values values[2]);

#endif
