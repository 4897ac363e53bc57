/*
 * row_sample.c
 *		Some rows of a side, held in memory by column, to estimate from.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "profile/measures.h"
#include "profile/row_sample.h"
#include "util/alloc.h"

/* A sample of blocks can come out larger than was aimed at. */
#define MAX_SAMPLE_ROWS (2 * SAMPLE_ROWS)

#define MAX_TEXT_CHARACTERS 60

typedef struct Sampler
{
	RowSample sample;
	int column_count;
	SampleContent content;
	MemoryContext context;
} Sampler;

/*
 * Appends the SQL for what is kept of a column: its hash, and perhaps its number and its text.
 */
static List *
append_outputs(List *outputs, const Column *column, Side side, SampleContent content)
{
	const char *name = quote_identifier(column->name);
	bool is_number = class_of_type(column->types[side]) == TYPE_NUMBER;

	/* 1.0 and 1.00 are one value. */
	const char *text = getBaseType(column->types[side]) == NUMERICOID ?
						   psprintf("pg_catalog.trim_scale(%s)::pg_catalog.text", name) :
						   psprintf("%s::pg_catalog.text COLLATE pg_catalog.\"C\"", name);

	outputs = lappend(outputs, psprintf("pg_catalog.hashtextextended(%s, 0)", text));
	if (content >= SAMPLE_NUMBERS)
		outputs =
			lappend(outputs, psprintf("%s::pg_catalog.float8", is_number ? name : "NULL"));
	if (content >= SAMPLE_TEXTS)
		outputs =
			lappend(outputs, psprintf("pg_catalog.left(%s, %d)", text, MAX_TEXT_CHARACTERS));
	return outputs;
}

/* A RowReader that adds a row, with the outputs of append_outputs, to the Sampler's sample. */
static void
keep_row(TupleTableSlot *row, void *argument)
{
	Sampler *sampler = argument;
	MemoryContext caller = MemoryContextSwitchTo(sampler->context);
	int output = 0;

	for (int column = 0; column < sampler->column_count; column++)
	{
		SampledValue *value = &sampler->sample.columns[column][sampler->sample.row_count];

		value->is_null = row->tts_isnull[output];
		if (!value->is_null)
			value->hash = DatumGetUInt64(row->tts_values[output]);
		output++;
		if (sampler->content >= SAMPLE_NUMBERS)
		{
			if (!row->tts_isnull[output])
				value->number = DatumGetFloat8(row->tts_values[output]);
			output++;
		}
		if (sampler->content >= SAMPLE_TEXTS)
		{
			if (!row->tts_isnull[output])
				value->text = TextDatumGetCString(row->tts_values[output]);
			output++;
		}
	}
	Assert(output == row->tts_nvalid);
	sampler->sample.row_count++;
	MemoryContextSwitchTo(caller);
}

/* Does TABLESAMPLE work on the side? */
static bool
can_sample_blocks(const DiffPlan *plan, Side side)
{
	const Source *source = plan->columns->sources[side];
	char kind = source->kind;

	return (plan->readings[side]->method == READ_BY_BLOCKS || source->is_relayed) &&
		   (kind == RELKIND_RELATION || kind == RELKIND_MATVIEW ||
			kind == RELKIND_PARTITIONED_TABLE);
}

RowSample
sample_rows(const DiffPlan *plan, int64 rows, Side side, const List *columns,
			SampleContent content)
{
	const Source *source = plan->columns->sources[side];
	int capacity = (int) Min(rows, SAMPLE_ROWS);
	FromItem from = source->from;
	Sampler sampler = {.column_count = list_length(columns),
					   .content = content,
					   .context = CurrentMemoryContext};
	List *outputs = NIL;
	ListCell *cell;

	if (rows > SAMPLE_ROWS && can_sample_blocks(plan, PROD) && can_sample_blocks(plan, CI))
	{
		capacity = MAX_SAMPLE_ROWS;
		from.sql = psprintf("%s TABLESAMPLE pg_catalog.system (%.10f) REPEATABLE (0)", from.sql,
							100.0 * SAMPLE_ROWS / (float8) rows);
	}

	sampler.sample.columns = alloc_array(SampledValue *, sampler.column_count);
	foreach(cell, columns)
	{
		sampler.sample.columns[foreach_current_index(cell)] =
			alloc_array(SampledValue, capacity);
		outputs = append_outputs(outputs, lfirst(cell), side, content);
	}
	source_run(source,
			   (Select){.outputs = join_words(outputs, ", "),
						.from = &from,
						.condition = rowspec_condition(&plan->rows, source->columns),
						.tail = psprintf("LIMIT %d", capacity),
						.is_serial = true},
			   keep_row, &sampler);
	sampler.sample.is_whole = sampler.sample.row_count == rows;
	return sampler.sample;
}

/* A RowReader for one count. */
static void
keep_count(TupleTableSlot *row, void *argument)
{
	*(int64 *) argument = DatumGetInt64(row->tts_values[0]);
}

int64
estimate_rows(const DiffPlan *plan)
{
	const Source *source = plan->columns->sources[PROD];
	FromItem from = source->from;
	int64 hundredth = 0;

	if (!can_sample_blocks(plan, PROD) || !can_sample_blocks(plan, CI))
		return 0;
	from.sql = psprintf("%s TABLESAMPLE pg_catalog.system (1) REPEATABLE (0)", from.sql);
	source_run(source,
			   (Select){.outputs = "pg_catalog.count(*)",
						.from = &from,
						.condition = rowspec_condition(&plan->rows, source->columns),
						.is_serial = true},
			   keep_count, &hundredth);
	return 100 * hundredth;
}
