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
	uint64 hash;	  /* of its text, so equal values have the same on either side */
	float8 number;	  /* of a numeric column, if numbers were asked for */
	const char *text; /* its start, if texts were asked for */
} SampledValue;

/* What a sample keeps of each value. */
typedef enum SampleContent
{
	SAMPLE_HASHES,
	SAMPLE_NUMBERS, /* and hashes */
	SAMPLE_TEXTS	/* and both of those */
} SampleContent;

typedef struct RowSample
{
	int row_count;
	bool is_whole;			/* it has every row of the side that is in the window */
	SampledValue **columns; /* each has row_count values */
} RowSample;

/*
 * Samples these Columns, which the side must have, in the plan's window.  It has that many
 * rows, and the plan must not have ended.  If both sides are local tables, a large one is
 * sampled by blocks, always with the same seed.  Otherwise it takes the first rows.
 */
extern RowSample sample_rows(const DiffPlan *plan, int64 rows, Side side, const List *columns,
							 SampleContent content);

/* About how many rows prod's side has.  0 unless both sides can be sampled by blocks. */
extern int64 estimate_rows(const DiffPlan *plan);

#endif
