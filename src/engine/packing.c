/*
 * packing.c
 *		A row of the warehouse as one bytea, and that bytea as values on the engine.
 *
 * Postgres's own types travel in their binary form, which no setting changes.  Any other type
 * has another OID here, and perhaps other code, so it travels as text.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "libpq/pqformat.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "engine/packing.h"
#include "util/alloc.h"
#include "util/str.h"
#include "util/type_name.h"

typedef struct ColumnReader
{
	bool is_binary;
	FmgrInfo function; /* the type's function for binary input, or else for text */
	Oid parameter;
} ColumnReader;

struct Unpacker
{
	TupleTableSlot *row;
	ColumnReader *readers;
};

/* Takes a type that is not a domain. */
static bool
travels_in_binary(Oid type)
{
	Oid element = get_element_type(type);
	HeapTuple tuple;
	bool has_binary_form;

	if (type >= FirstGenbkiObjectId)
		return false;
	tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(OidIsValid(element) ? element : type));
	has_binary_form = OidIsValid(((Form_pg_type) GETSTRUCT(tuple))->typreceive);
	ReleaseSysCache(tuple);
	return has_binary_form;
}

char *
always_quoted(const char *name)
{
	const char *quoted = quote_identifier(name);

	return psprintf(quoted[0] == '"' ? "%s" : "\"%s\"", quoted);
}

/* IS NULL would also be true for a row whose fields are all NULL. */
char *
printed_value_sql(const char *value)
{
	return psprintf("CASE WHEN %s IS DISTINCT FROM NULL THEN pg_catalog.concat(%s) END", value,
					value);
}

char *
packed_row_sql(TupleDesc columns)
{
	List *fields = NIL;

	for (int i = 0; i < columns->natts; i++)
	{
		const char *name = always_quoted(NameStr(TupleDescAttr(columns, i)->attname));
		Oid type = getBaseType(TupleDescAttr(columns, i)->atttypid);

		fields = lappend(fields, travels_in_binary(type) ?
									 psprintf("%s::%s", name, type_name(type, -1)) :
									 printed_value_sql(name));
	}
	return psprintf("pg_catalog.record_send(ROW(%s))", join_words(fields, ", "));
}

Unpacker *
unpacker_create(TupleDesc columns)
{
	Unpacker *unpacker = palloc(sizeof(Unpacker));

	unpacker->row = MakeSingleTupleTableSlot(CreateTupleDescCopy(columns), &TTSOpsVirtual);
	unpacker->readers = alloc_array(ColumnReader, columns->natts);
	for (int i = 0; i < columns->natts; i++)
	{
		ColumnReader *reader = &unpacker->readers[i];
		Oid type = getBaseType(TupleDescAttr(columns, i)->atttypid);
		Oid function;

		if ((reader->is_binary = travels_in_binary(type)))
			getTypeBinaryInputInfo(type, &function, &reader->parameter);
		else
			getTypeInputInfo(type, &function, &reader->parameter);
		fmgr_info(function, &reader->function);
	}
	return unpacker;
}

static Datum
read_value(ColumnReader *reader, StringInfo bytes, int length)
{
	StringInfoData value;

	initStringInfo(&value);
	appendBinaryStringInfo(&value, pq_getmsgbytes(bytes, length), length);
	if (reader->is_binary)
		return ReceiveFunctionCall(&reader->function, &value, reader->parameter, -1);
	return InputFunctionCall(&reader->function, value.data, reader->parameter, -1);
}

/* record_send writes the number of fields, and then the type, length and bytes of each. */
TupleTableSlot *
unpack_row(Unpacker *unpacker, StringInfo bytes)
{
	TupleTableSlot *row = ExecClearTuple(unpacker->row);
	int count = row->tts_tupleDescriptor->natts;

	if ((int) pq_getmsgint(bytes, sizeof(int32)) != count)
		elog(ERROR, "a row from the warehouse does not have %d columns", count);
	for (int i = 0; i < count; i++)
	{
		int length;

		pq_getmsgint(bytes, sizeof(Oid));
		length = (int) pq_getmsgint(bytes, sizeof(int32));
		row->tts_isnull[i] = length < 0;
		row->tts_values[i] =
			length < 0 ? (Datum) 0 : read_value(&unpacker->readers[i], bytes, length);
	}
	return ExecStoreVirtualTuple(row);
}
