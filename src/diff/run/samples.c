/*
 * samples.c
 *		The rows that differ, as JSON.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "diff/pair/merge.h"
#include "diff/run/finder.h"
#include "diff/run/samples.h"
#include "util/json_builder.h"
#include "util/settings.h"

/*
 * In bytes of text.  Even whole values have a limit, because a jsonb holds 256 MB and can be
 * several times larger than what it is made from.
 */
#define LONGEST_WHOLE_ROW (128 * 1024 * 1024)
#define LONGEST_SAMPLE_ROW (256 * 1024)
#define LONGEST_SAMPLE_VALUE 4096

const RowStatus sample_order[DIFFERENCE_STATUSES] = {ROW_ADDED, ROW_MODIFIED, ROW_REMOVED};

/* How the values of one shown column become JSON. */
typedef struct Converter
{
	const char *name;
	bool is_varlena;
	bool holds_json;  /* which to_jsonb may refuse */
	FmgrInfo convert; /* to_json if it holds json, and otherwise to_jsonb */
	FmgrInfo output;  /* for a value that may have to be cut */
} Converter;

typedef struct Sampler
{
	const Job *job;
	const DiffRequest *request;
	Tally *tally; /* only to find the changed columns */
	RowFinder *finder;
	Converter *converters[2];
	int widths[2];
} Sampler;

/* Returns a Converter for each of the columns. */
static Converter *
converters_for(TupleDesc shown)
{
	Converter *converters = palloc(shown->natts * sizeof(Converter));

	for (int i = 0; i < shown->natts; i++)
	{
		Converter *converter = &converters[i];
		Oid type = TupleDescAttr(shown, i)->atttypid;
		Oid function;

		converter->name = NameStr(TupleDescAttr(shown, i)->attname);
		getTypeOutputInfo(type, &function, &converter->is_varlena);
		fmgr_info(function, &converter->output);

		/* These learn the type of their argument from the call. */
		converter->holds_json = type_holds_json(type);
		function = converter->holds_json ? F_TO_JSON : F_TO_JSONB;
		fmgr_info(function, &converter->convert);
		converter->convert.fn_expr =
			(Node *) makeFuncExpr(function, get_func_rettype(function),
								  list_make1(makeNullConst(type, -1, InvalidOid)), InvalidOid,
								  InvalidOid, COERCE_EXPLICIT_CALL);
	}
	return converters;
}

/*
 * Converts a value that is not NULL.  One whose text is longer than "longest" becomes a string
 * that says so, and json that jsonb cannot hold becomes a string too.
 */
static Json
json_of_value(Converter *converter, Datum value, int longest)
{
	Datum converted;

	if (converter->is_varlena && toast_raw_datum_size(value) > (Size) longest / 2)
	{
		Str whole = str_from(OutputFunctionCall(&converter->output, value));

		if (whole.len > longest)
			return json_of_str(str_from(psprintf("%.*s... (cut from %d bytes)",
												 pg_mbcliplen(whole.data, whole.len, longest),
												 whole.data, whole.len)));
	}

	converted = FunctionCall1(&converter->convert, value);
	if (converter->holds_json)
	{
		const char *source = TextDatumGetCString(converted);

		if (!try_jsonb_in(source, &converted))
			return json_of_str(str_from(source));
	}
	return json_root(DatumGetJsonbP(converted));
}

/* An object of the first "count" members, under the names of their columns. */
static Json
object_of(const Converter *converters, const Json *members, int count)
{
	JsonBuilder object = {0};

	json_begin_object(&object);
	for (int i = 0; i < count; i++)
		json_add_member(&object, converters[i].name, members[i]);
	return json_end(&object);
}

/* Fills in the row's values for the record's side, and its key if it has none yet. */
static void
add_side(Sampler *sampler, DiffRow *row, Str record)
{
	Side side = record_side(&sampler->tally->layout, record);
	Converter *converters = sampler->converters[side];
	int width = sampler->widths[side];
	int longest = sampler->request->wants_whole_values ?
					  LONGEST_WHOLE_ROW / Max(1, width) :
					  Min(LONGEST_SAMPLE_VALUE, LONGEST_SAMPLE_ROW / Max(1, width));
	Datum *values = palloc(width * sizeof(Datum));
	bool *nulls = palloc(width * sizeof(bool));
	Json *members = palloc(width * sizeof(Json));

	find_row(sampler->finder, record, values, nulls);
	for (int i = 0; i < width; i++)
		members[i] =
			nulls[i] ? MISSING_JSON : json_of_value(&converters[i], values[i], longest);
	row->rows[side] = object_of(converters, members, width);
	if (row->key.kind == JK_MISSING)
		row->key = object_of(converters, members, rowspec_key_width(&sampler->job->rows));
}

/* Takes what the tally wrote for one difference. */
static DiffRow
row_of(Sampler *sampler, RowStatus status, Str difference)
{
	DiffRow row = {.status = status, .key = MISSING_JSON, .rows = {MISSING_JSON, MISSING_JSON}};
	Str ci = status == ROW_MODIFIED ? take_suffix(&difference) : difference;

	row.order = record_cells(&sampler->tally->layout, difference);
	add_side(sampler, &row, difference);
	if (status == ROW_MODIFIED)
	{
		int count = find_changed_columns(sampler->tally, difference, ci);

		add_side(sampler, &row, ci);
		for (int i = 0; i < count; i++)
			row.changed_columns =
				lappend(row.changed_columns,
						list_nth(sampler->job->rows.columns, sampler->tally->changed[i]));
	}
	return row;
}

/* Sorts the differences of one status, and passes on as many as the request wants. */
static void
emit_status(Sampler *sampler, RowStatus status)
{
	const Job *job = sampler->job;
	const DiffRequest *request = sampler->request;
	Sorter *sorter = sorter_begin(job->spec->memory / 4, request->sample);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state row", ALLOCSET_DEFAULT_SIZES);
	Str difference;

	spill_read(job->spills[SPILL_DIFFERENCES], status, sort_chunk, sorter);
	while (sorter_next(sorter, &difference))
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		DiffRow row = row_of(sampler, status, difference);

		request->read_row(&row, request->argument);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
		job_report_progress(job);
	}
	sorter_end(sorter);
	MemoryContextDelete(scratch);
}

void
emit_samples(Job *job, const Reading *const readings[2], const DiffRequest *request)
{
	Sampler sampler = {.job = job,
					   .request = request,
					   .tally = tally_begin(job->spec->layout, job->tolerances, NULL),
					   .finder = finder_begin(job, readings)};
	int level = pin_output_settings();

	Assert(job->phase == PHASE_PAIR);
	foreach_side(side)
	{
		sampler.converters[side] = converters_for(readings[side]->shown);
		sampler.widths[side] = readings[side]->shown->natts;
	}
	for (int i = 0; i < DIFFERENCE_STATUSES; i++)
		emit_status(&sampler, sample_order[i]);
	restore_settings(level);
	finder_end(sampler.finder);
}
