/*
 * nested.c
 *		Cells for values that hold other values.
 *
 * The payload is a letter that says what the value is, and then the cells of its parts.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/multirangetypes.h"
#include "utils/typcache.h"

#include "diff/encode/nested.h"
#include "diff/encode/number.h"
#include "util/json.h"
#include "compat.h"

/*
 * Starts the payload of a nested value.  Each level of nesting comes here, so it checks the
 * stack.
 */
static StringInfoData
begin_payload(char letter)
{
	StringInfoData payload;

	check_stack_depth();
	initStringInfo(&payload);
	appendStringInfoChar(&payload, letter);
	return payload;
}

/* Writes the payload as a cell, and frees it. */
static char *
put_payload(char *out, StringInfo payload)
{
	out = put_cell(out, CELL_NESTED, payload->data, payload->len);
	pfree(payload->data);
	return out;
}

/* Appends the cell of an integer. */
static void
append_integer(StringInfo payload, int value)
{
	char cell[CELL_ROOM];

	appendBinaryStringInfo(payload, cell, (int) (put_integer(cell, value) - cell));
}

static char *
encode_array(Encoder *encoder, Datum value, char *out)
{
	ArrayType *array = DatumGetArrayTypeP(value);
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	StringInfoData payload = begin_payload('a');
	Datum element;
	bool isnull;

	append_integer(&payload, ARR_NDIM(array));
	for (int i = 0; i < ARR_NDIM(array); i++)
	{
		append_integer(&payload, ARR_LBOUND(array)[i]);
		append_integer(&payload, ARR_DIMS(array)[i]);
	}
	while (array_iterate(elements, &element, &isnull))
	{
		CHECK_FOR_INTERRUPTS();
		append_cell(&payload, encoder->parts[0], element, isnull);
	}
	array_free_iterator(elements);
	return put_payload(out, &payload);
}

/* Gives a record's encoder one part for each of these fields that is not dropped. */
static void
prepare_fields(Encoder *encoder, TupleDesc fields)
{
	MemoryContext caller = MemoryContextSwitchTo(encoder->context);

	encoder->parts = palloc(fields->natts * sizeof(Encoder *));
	encoder->part_count = 0;
	for (int i = 0; i < fields->natts; i++)
		if (!TupleDescAttr(fields, i)->attisdropped)
			encoder->parts[encoder->part_count++] =
				encoder_for_type(TupleDescAttr(fields, i)->atttypid);
	encoder->row_type_identifier =
		assign_record_type_identifier(fields->tdtypeid, fields->tdtypmod);
	MemoryContextSwitchTo(caller);
}

void
append_fields(StringInfo cells, Encoder *encoder, Datum record)
{
	HeapTupleHeader header = DatumGetHeapTupleHeader(record);
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
	TupleDesc fields = lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(header),
											  HeapTupleHeaderGetTypMod(header));
	Datum *values = palloc(fields->natts * sizeof(Datum));
	bool *nulls = palloc(fields->natts * sizeof(bool));
	int part = 0;

	/* The type may have been altered, and one "record" need not be like the last. */
	if (encoder->row_type_identifier !=
		assign_record_type_identifier(fields->tdtypeid, fields->tdtypmod))
		prepare_fields(encoder, fields);

	heap_deform_tuple(&tuple, fields, values, nulls);
	for (int i = 0; i < fields->natts; i++)
		if (!TupleDescAttr(fields, i)->attisdropped)
			append_cell(cells, encoder->parts[part++], values[i], nulls[i]);
	ReleaseTupleDesc(fields);
	pfree(values);
	pfree(nulls);
}

static char *
encode_record(Encoder *encoder, Datum value, char *out)
{
	StringInfoData payload = begin_payload('c');

	append_fields(&payload, encoder, value);
	return put_payload(out, &payload);
}

static char *
encode_range(Encoder *encoder, Datum value, char *out)
{
	StringInfoData payload = begin_payload('r');
	RangeBound bounds[2];
	bool is_empty;

	range_deserialize(lookup_type_cache(encoder->type, TYPECACHE_RANGE_INFO),
					  DatumGetRangeTypeP(value), &bounds[0], &bounds[1], &is_empty);
	for (int i = 0; i < 2 && !is_empty; i++)
	{
		append_integer(&payload, bounds[i].inclusive);
		append_cell(&payload, encoder->parts[0], bounds[i].val, bounds[i].infinite);
	}
	return put_payload(out, &payload);
}

static char *
encode_multirange(Encoder *encoder, Datum value, char *out)
{
	MultirangeType *multirange = DatumGetMultirangeTypeP(value);
	TypeCacheEntry *type = lookup_type_cache(encoder->parts[0]->type, TYPECACHE_RANGE_INFO);
	StringInfoData payload = begin_payload('m');

	for (int i = 0; i < (int) multirange->rangeCount; i++)
	{
		CHECK_FOR_INTERRUPTS();
		append_cell(&payload, encoder->parts[0],
					RangeTypePGetDatum(multirange_get_range(type, multirange, i)), false);
	}
	return put_payload(out, &payload);
}

/*
 * Completes the encoder of a type whose parts all have one type.  Returns false, and does
 * nothing, if that is InvalidOid.
 */
static bool
prepare_container(Encoder *encoder, TypeFamily family, EncodeFunction function, Oid part_type)
{
	if (!OidIsValid(part_type))
		return false;
	encoder->family = family;
	encoder->encode = function;
	encoder->parts = palloc(sizeof(Encoder *));
	encoder->parts[0] = encoder_for_type(part_type);
	encoder->part_count = 1;
	return true;
}

bool
prepare_nested_encoder(Encoder *encoder)
{
	Oid type = encoder->type;

	if (!type_is_rowtype(type))
		return prepare_container(encoder, FAMILY_ARRAY, encode_array, get_element_type(type)) ||
			   prepare_container(encoder, FAMILY_RANGE, encode_range,
								 get_range_subtype(type)) ||
			   prepare_container(encoder, FAMILY_MULTIRANGE, encode_multirange,
								 get_multirange_range(type));

	encoder->family = FAMILY_RECORD;
	encoder->encode = encode_record;
	if (type != RECORDOID)
	{
		TupleDesc fields = lookup_rowtype_tupdesc(type, -1);

		prepare_fields(encoder, fields);
		ReleaseTupleDesc(fields);
	}
	return true;
}

static char *put_json(char *out, Json value);

/*
 * Adds up a digest for each member, because the order of jsonb's keys depends on the database's
 * encoding.
 */
static char *
put_json_object(char *out, Json object)
{
	char payload[1 + DIGEST_SIZE] = {'o'};
	Digest sum = {0};

	foreach_json(member, object)
	{
		char cells[2 * CELL_ROOM];
		const char *end = put_json(put_text(cells, member.key), member.value);

		sum = digest_add(sum, digest_of(cells, end - cells));
	}
	digest_store(payload + 1, sum);
	return put_cell(out, CELL_NESTED, payload, sizeof(payload));
}

static char *
put_json_array(char *out, Json array)
{
	StringInfoData payload = begin_payload('l');
	char cell[CELL_ROOM];

	foreach_json(element, array)
		appendBinaryStringInfo(&payload, cell, (int) (put_json(cell, element.value) - cell));
	return put_payload(out, &payload);
}

/* A JSON string, number or boolean gets the cell of the same value in SQL. */
static char *
put_json(char *out, Json value)
{
	check_stack_depth();
	switch (value.kind)
	{
		case JK_OBJECT:
			return put_json_object(out, value);
		case JK_ARRAY:
			return put_json_array(out, value);
		case JK_STRING:
			return put_text(out, json_str(value));
		case JK_NUMBER:
			return put_numeric(out, PointerGetDatum(value.data));
		case JK_NULL:
			return put_cell(out, CELL_NESTED, "n", 1);
		default:
			return put_cell(out, CELL_BYTES, &(uint8){value.kind == JK_TRUE}, 1);
	}
}

char *
encode_jsonb(Encoder *encoder pg_attribute_unused(), Datum value, char *out)
{
	return put_json(out, json_root(DatumGetJsonbP(value)));
}

/* Does valid JSON text have the escape for a zero byte, which jsonb refuses? */
static bool
has_escaped_zero(const char *json)
{
	for (const char *backslash = json; (backslash = strchr(backslash, '\\')); backslash += 2)
	{
		CHECK_FOR_INTERRUPTS();
		if (strncmp(backslash, "\\u0000", strlen("\\u0000")) == 0)
			return true;
	}
	return false;
}

char *
encode_json(Encoder *encoder, Datum value, char *out)
{
	const char *source = TextDatumGetCString(value);
	StringInfoData payload;
	Datum jsonb;

	if (has_escaped_zero(source))
		return put_text(out, str_from(source));
	if (try_jsonb_in(source, &jsonb))
		return encode_jsonb(encoder, jsonb, out);
	payload = begin_payload('j');
	append_cell(&payload, encoder_for_type(TEXTOID), value, false);
	return put_payload(out, &payload);
}
