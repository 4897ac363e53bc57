/*
 * samples.h
 *		Keeping the rows that a comparison samples, with personal data masked.
 */
#ifndef DBT_STATE_REVIEW_SAMPLES_H
#define DBT_STATE_REVIEW_SAMPLES_H

#include "diff/diff.h"
#include "review/masks.h"
#include "util/json_builder.h"

typedef struct SampleKeeper
{
	const Masks *masks;
	const DbtNode *node;
	MemoryContext context;
	JsonBuilder samples;
} SampleKeeper;

/* The samples go in the memory context that is current here. */
extern SampleKeeper *sample_keeper_create(const Masks *masks, const DbtNode *node);

/* A DiffRowReader, whose argument is a SampleKeeper. */
extern void keep_sample(const DiffRow *row, void *argument);

/* The array of those that were kept since the last call. */
extern Json take_samples(SampleKeeper *keeper);

#endif
