/*
 * samples.c
 *		From the records that differ back to rows.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "diff/merge.h"
#include "diff/nested.h"
#include "diff/samples.h"

/* A table that rows are fetched from, with the shown columns by its own numbers. */
typedef struct Source
{
	Relation table;
	TupleTableSlot *slot;
	AttrNumber *numbers;
} Source;

typedef struct SideReader
{
	const List *shown;
	bool has_row_addresses;
	List *sources;
	TupleDesc stored;
	TupleDesc row_type; /* as stored, but with jsonb for json */
	TupleDesc key_type;
	Datum *values;
	bool *nulls;
} SideReader;

typedef struct Sampler
{
	const Columns *columns;
	Tally *tally;
	SideReader sides[2];
	FmgrInfo to_jsonb;
	MemoryContext context;
} Sampler;

static TupleDesc
row_type_of(const List *shown, int count, Side side, bool as_jsonb)
{
	TupleDesc type = CreateTemplateTupleDesc(count);

	for (int i = 0; i < count; i++)
	{
		const Column *column = list_nth(shown, i);
		bool converts = as_jsonb && getBaseType(column->types[side]) == JSONOID;

		TupleDescInitEntry(type, (AttrNumber) (i + 1), column->name,
						   converts ? JSONBOID : column->types[side], -1, 0);
	}
	return as_jsonb ? BlessTupleDesc(type) : type;
}

static SideReader
reader_for(const Job *job, const Columns *columns, Side side)
{
	const List *shown = columns->shown[side];
	int count = list_length(shown);
	int key_count =
		columns->key_count > 0 ? columns->key_count : list_length(columns->compared);

	return (SideReader){.shown = shown,
						.has_row_addresses = job->spec->sides[side].has_row_addresses,
						.stored = row_type_of(shown, count, side, false),
						.row_type = row_type_of(shown, count, side, true),
						.key_type = row_type_of(shown, key_count, side, true),
						.values = palloc(count * sizeof(Datum)),
						.nulls = palloc(count * sizeof(bool))};
}

static const Source *
source_of(Sampler *sampler, SideReader *reader, Oid relid)
{
	MemoryContext caller;
	Source *source;
	ListCell *cell;

	foreach(cell, reader->sources)
		if (RelationGetRelid(((Source *) lfirst(cell))->table) == relid)
			return lfirst(cell);

	caller = MemoryContextSwitchTo(sampler->context);
	source = palloc(sizeof(Source));
	source->table = table_open(relid, AccessShareLock);
	source->slot = table_slot_create(source->table, NULL);
	source->numbers = palloc(list_length(reader->shown) * sizeof(AttrNumber));
	foreach(cell, reader->shown)
		source->numbers[foreach_current_index(cell)] =
			get_attnum(relid, ((Column *) lfirst(cell))->name);
	reader->sources = lappend(reader->sources, source);
	MemoryContextSwitchTo(caller);
	return source;
}

/* The scan was allowed to see this row, and its snapshot keeps it in place. */
static void
fetch_row(Sampler *sampler, SideReader *reader, Str locator)
{
	RowAddress address;
	const Source *source;

	memcpy(&address, locator.data, ROW_ADDRESS_SIZE);
	source = source_of(sampler, reader, address.table);
	if (!table_tuple_fetch_row_version(source->table, &address.tid, GetActiveSnapshot(),
									   source->slot))
		elog(ERROR, "could not fetch a row of \"%s\" again",
			 RelationGetRelationName(source->table));
	for (int i = 0; i < reader->stored->natts; i++)
		reader->values[i] = slot_getattr(source->slot, source->numbers[i], &reader->nulls[i]);
}

static void
unpack_row(SideReader *reader, Str locator)
{
	HeapTupleData tuple = {.t_len = locator.len,
						   .t_data = memcpy(palloc(locator.len), locator.data, locator.len)};

	heap_deform_tuple(&tuple, reader->stored, reader->values, reader->nulls);
}

static Json
object_of(Sampler *sampler, const SideReader *reader, TupleDesc type)
{
	Datum record = HeapTupleGetDatum(heap_form_tuple(type, reader->values, reader->nulls));

	return json_root(DatumGetJsonbP(FunctionCall1(&sampler->to_jsonb, record)));
}

static void
add_side(Sampler *sampler, DiffRow *row, Str record)
{
	Side side = record_side(sampler->tally->job->spec, record);
	SideReader *reader = &sampler->sides[side];

	if (reader->has_row_addresses)
		fetch_row(sampler, reader, record_locator(record));
	else
		unpack_row(reader, record_locator(record));
	for (int i = 0; i < reader->stored->natts; i++)
		if (!reader->nulls[i] && TupleDescAttr(reader->stored, i)->atttypid !=
									 TupleDescAttr(reader->row_type, i)->atttypid)
			reader->values[i] = json_to_jsonb(reader->values[i]);

	row->rows[side] = object_of(sampler, reader, reader->row_type);
	if (row->key.kind == JK_MISSING)
		row->key = object_of(sampler, reader, reader->key_type);
}

static DiffRow
row_of(Sampler *sampler, RowStatus status, Str difference)
{
	DiffRow row = {status, MISSING_JSON, NIL, {MISSING_JSON, MISSING_JSON}};
	Str ci = status == ROW_MODIFIED ? take_suffix(&difference) : difference;

	add_side(sampler, &row, difference);
	if (status == ROW_MODIFIED)
	{
		int count = find_changed_columns(sampler->tally, difference, ci);

		add_side(sampler, &row, ci);
		for (int i = 0; i < count; i++)
		{
			Column *column = list_nth(sampler->columns->compared, sampler->tally->changed[i]);

			row.changed_columns =
				lappend(row.changed_columns, unconstify(char *, column->name));
		}
	}
	return row;
}

static void
emit_status(Sampler *sampler, RowStatus status, const DiffRequest *request)
{
	Job *job = sampler->tally->job;
	Sorter *sorter = sorter_begin(job->spec->memory / 4, request->sample);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dbt_state row", ALLOCSET_DEFAULT_SIZES);
	Str difference;

	spill_read(job->differences, status, sort_chunk, sorter);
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
emit_samples(Job *job, const Columns *columns, const DiffRequest *request)
{
	Sampler sampler = {.columns = columns,
					   .tally = tally_begin(job),
					   .sides = {reader_for(job, columns, PROD), reader_for(job, columns, CI)},
					   .context = CurrentMemoryContext};
	Const *any_record = makeNullConst(RECORDOID, -1, InvalidOid);

	/* to_jsonb learns the type of its argument from the call. */
	fmgr_info(F_TO_JSONB, &sampler.to_jsonb);
	sampler.to_jsonb.fn_expr =
		(Node *) makeFuncExpr(F_TO_JSONB, JSONBOID, list_make1(any_record), InvalidOid,
							  InvalidOid, COERCE_EXPLICIT_CALL);

	emit_status(&sampler, ROW_ADDED, request);
	emit_status(&sampler, ROW_MODIFIED, request);
	emit_status(&sampler, ROW_REMOVED, request);

	foreach_side(side)
	{
		ListCell *cell;

		foreach(cell, sampler.sides[side].sources)
		{
			ExecDropSingleTupleTableSlot(((Source *) lfirst(cell))->slot);
			table_close(((Source *) lfirst(cell))->table, NoLock);
		}
	}
}
