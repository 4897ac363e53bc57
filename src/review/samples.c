/*
 * samples.c
 *		Keeping the rows that a comparison samples, with personal data masked.
 */
#include "postgres.h"

#include "review/samples.h"

SampleKeeper *
sample_keeper_create(const Masks *masks, const DbtNode *node)
{
	SampleKeeper *keeper = palloc(sizeof(SampleKeeper));

	*keeper = (SampleKeeper){.masks = masks, .node = node, .context = CurrentMemoryContext};
	json_begin_array(&keeper->samples);
	return keeper;
}

void
keep_sample(const DiffRow *row, void *argument)
{
	SampleKeeper *keeper = argument;
	JsonBuilder object = {0};
	MemoryContext caller;
	Json sample;

	json_begin_object(&object);
	json_add_text(&object, "status", row_status_names[row->status]);
	json_add_member(&object, "row_key", mask_row(keeper->masks, keeper->node, row->key));
	json_add_member(&object, "changed_columns",
					row->changed_columns ? json_of_cstrings(row->changed_columns) :
										   MISSING_JSON);
	json_add_member(&object, "prod_row",
					mask_row(keeper->masks, keeper->node, row->rows[PROD]));
	json_add_member(&object, "ci_row", mask_row(keeper->masks, keeper->node, row->rows[CI]));
	sample = json_end(&object);

	caller = MemoryContextSwitchTo(keeper->context);
	json_add_element(&keeper->samples, json_copy(sample));
	MemoryContextSwitchTo(caller);
}

Json
take_samples(SampleKeeper *keeper)
{
	Json samples = json_end(&keeper->samples);

	keeper->samples = (JsonBuilder){0};
	json_begin_array(&keeper->samples);
	return samples;
}
