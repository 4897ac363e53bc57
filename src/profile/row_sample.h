/*
 * row_sample.h
 *		Some rows of a side, held in memory by column, to estimate from.
 */
#ifndef DBT_STATE_PROFILE_ROW_SAMPLE_H
#define DBT_STATE_PROFILE_ROW_SAMPLE_H

#include "diff/diff.h"

/* A side with no more rows than this is read whole. */
#define SAMPLE_ROWS 10000

typedef struct SampledValue
{
	bool is_null;
	uint64 hash;	  /* equal values have one, on either side */
	float8 number;	  /* of a numeric column, if numbers were asked for */
	const char *text; /* its start, if texts were asked for */
} SampledValue;

typedef enum SampleContent
{
	SAMPLE_HASHES,
	SAMPLE_NUMBERS, /* and hashes */
	SAMPLE_TEXTS	/* and both of those */
} SampleContent;

typedef struct RowSample
{
	int row_count;
	bool is_whole;
	SampledValue **columns; /* each has row_count values */
} RowSample;

/*
 * Takes Columns that the side has, and the summary of the plan.  A local table is sampled by
 * blocks, and the same blocks on both sides; of anything else it takes the first rows.
 */
extern RowSample sample_rows(const DiffPlan *plan, const DiffSummary *summary, Side side,
							 const List *columns, SampleContent content);

#endif
