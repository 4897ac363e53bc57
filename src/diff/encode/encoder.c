/*
 * encoder.c
 *		The table of scalar types, and the choice of an encoder for any type.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/uuid.h"

#include "diff/encode/nested.h"
#include "diff/encode/number.h"
#include "util/settings.h"
#include "compat.h"

/*
 * A digested cell cannot be held against a tolerance, so under one a long numeric is cut short
 * instead.  That changes it by far less than these, and under a smaller tolerance it is not
 * done.
 */
#define SMALLEST_FRACTION_TO_CUT_FOR 1e-40
#define SMALLEST_DISTANCE_TO_CUT_FOR 1e-30

/* Begins the definition of an EncodeFunction that needs nothing of its encoder. */
#define ENCODER(name) \
	static char *name(Encoder *encoder pg_attribute_unused(), Datum value, char *out)

char *
put_text(char *out, Str text)
{
	int encoding = GetDatabaseEncoding();

	if (encoding != PG_UTF8 && encoding != PG_SQL_ASCII)
	{
		const char *converted = pg_server_to_any(text.data, text.len, PG_UTF8);

		if (converted != text.data)
			text = str_from(converted);
	}
	return put_cell(out, CELL_TEXT, text.data, text.len);
}

/* With the sign flipped, the bytes sort as the times do. */
static inline char *
put_instant(char *out, Timestamp instant)
{
	return put_word(out, CELL_INSTANT, (uint64) instant ^ (UINT64CONST(1) << 63));
}

/* clang-format off */
ENCODER(encode_int2) { return put_integer(out, DatumGetInt16(value)); }
ENCODER(encode_int4) { return put_integer(out, DatumGetInt32(value)); }
ENCODER(encode_int8) { return put_integer(out, DatumGetInt64(value)); }
ENCODER(encode_oid) { return put_integer(out, DatumGetObjectId(value)); }
ENCODER(encode_numeric) { return put_numeric(out, value); }
ENCODER(encode_leading_digits) { return put_leading_digits(out, value); }
ENCODER(encode_leading_decimals) { return put_leading_decimals(out, value); }
ENCODER(encode_float4) { return put_float4(out, DatumGetFloat4(value)); }
ENCODER(encode_float8) { return put_float8(out, DatumGetFloat8(value)); }
ENCODER(encode_float4_bits) { return put_float_bits(out, DatumGetFloat4(value)); }
ENCODER(encode_float8_bits) { return put_float_bits(out, DatumGetFloat8(value)); }
ENCODER(encode_timestamp) { return put_instant(out, DatumGetTimestamp(value)); }
ENCODER(encode_text) { return put_text(out, str_of_datum(value)); }
ENCODER(encode_word) { return put_word(out, CELL_BYTES, DatumGetInt64(value)); }
ENCODER(encode_bool) { return put_cell(out, CELL_BYTES, &(uint8){DatumGetBool(value)}, 1); }
ENCODER(encode_uuid) { return put_cell(out, CELL_BYTES, DatumGetUUIDP(value), UUID_LEN); }
/* clang-format on */

ENCODER(encode_bytea)
{
	Str bytes = str_of_datum(value);

	return put_cell(out, CELL_BYTES, bytes.data, bytes.len);
}

ENCODER(encode_bpchar)
{
	Str text = str_of_datum(value);

	text.len = bpchartruelen(unconstify(char *, text.data), text.len);
	return put_text(out, text);
}

ENCODER(encode_date)
{
	DateADT date = DatumGetDateADT(value);

	if (DATE_NOT_FINITE(date))
		return put_instant(out, DATE_IS_NOBEGIN(date) ? DT_NOBEGIN : DT_NOEND);

	/* Dates go on long after the last timestamp. */
	if (date >= TIMESTAMP_END_JULIAN - POSTGRES_EPOCH_JDATE)
		return put_cell(out, CELL_INSTANT, &(uint32){pg_hton32(date)}, sizeof(uint32));
	return put_instant(out, date * USECS_PER_DAY);
}

ENCODER(encode_interval)
{
	const Interval *interval = DatumGetIntervalP(value);
	struct
	{
		uint32 months;
		uint32 days;
		uint64 microseconds;
	} payload = {pg_hton32(interval->month), pg_hton32(interval->day),
				 pg_hton64(interval->time)};

	StaticAssertStmt(sizeof(payload) == 16, "the payload of an interval has no padding");
	return put_cell(out, CELL_BYTES, &payload, sizeof(payload));
}

/* As a cast to text spells it, which the output function does not. */
ENCODER(encode_bool_as_text)
{
	return put_text(out, str_from(DatumGetBool(value) ? "true" : "false"));
}

/* Encodes the text that the type prints, under settings that are the same for every caller. */
static char *
encode_output(Encoder *encoder, Datum value, char *out)
{
	return put_text(out, str_from(output_with_fixed_settings(&encoder->output, value)));
}

/* The scalar types that are not encoded as their text.  Stored hashes depend on each line. */
static const struct
{
	Oid type;
	TypeFamily family;
	EncodeFunction encode;
} known_types[] = {
	{INT2OID, FAMILY_NUMBER, encode_int2},
	{INT4OID, FAMILY_NUMBER, encode_int4},
	{INT8OID, FAMILY_NUMBER, encode_int8},
	{OIDOID, FAMILY_NUMBER, encode_oid},
	{NUMERICOID, FAMILY_NUMBER, encode_numeric},
	{FLOAT4OID, FAMILY_NUMBER, encode_float4},
	{FLOAT8OID, FAMILY_NUMBER, encode_float8},
	{DATEOID, FAMILY_INSTANT, encode_date},
	{TIMESTAMPOID, FAMILY_INSTANT, encode_timestamp},
	{TIMESTAMPTZOID, FAMILY_INSTANT, encode_timestamp},
	{TEXTOID, FAMILY_TEXT, encode_text},
	{VARCHAROID, FAMILY_TEXT, encode_text},
	{BPCHAROID, FAMILY_TEXT, encode_bpchar},
	{JSONOID, FAMILY_JSON, encode_json},
	{JSONBOID, FAMILY_JSON, encode_jsonb},
	{BOOLOID, FAMILY_OWN, encode_bool},
	{UUIDOID, FAMILY_OWN, encode_uuid},
	{BYTEAOID, FAMILY_OWN, encode_bytea},
	{TIMEOID, FAMILY_OWN, encode_word},
	{MONEYOID, FAMILY_OWN, encode_word},
	{INTERVALOID, FAMILY_OWN, encode_interval},

	/* The names that these print depend on the search_path. */
	{REGCLASSOID, FAMILY_OWN, encode_oid},
	{REGCOLLATIONOID, FAMILY_OWN, encode_oid},
	{REGCONFIGOID, FAMILY_OWN, encode_oid},
	{REGDICTIONARYOID, FAMILY_OWN, encode_oid},
	{REGOPEROID, FAMILY_OWN, encode_oid},
	{REGOPERATOROID, FAMILY_OWN, encode_oid},
	{REGPROCOID, FAMILY_OWN, encode_oid},
	{REGPROCEDUREOID, FAMILY_OWN, encode_oid},
	{REGTYPEOID, FAMILY_OWN, encode_oid},
};

/* Makes the encoder encode its values as their text. */
static void
use_text(Encoder *encoder)
{
	Oid function;
	bool is_varlena;

	getTypeOutputInfo(encoder->type, &function, &is_varlena);
	fmgr_info(function, &encoder->output);
	encoder->encode = encoder->type == BOOLOID ? encode_bool_as_text : encode_output;
	encoder->family = FAMILY_TEXT;
}

Encoder *
encoder_for_type(Oid type)
{
	Encoder *encoder = palloc0(sizeof(Encoder));

	check_stack_depth();
	encoder->type = getBaseType(type);
	encoder->context = CurrentMemoryContext;
	for (Size i = 0; i < lengthof(known_types); i++)
	{
		if (known_types[i].type == encoder->type)
		{
			encoder->family = known_types[i].family;
			encoder->encode = known_types[i].encode;
			return encoder;
		}
	}
	if (!prepare_nested_encoder(encoder))
		use_text(encoder);
	return encoder;
}

/* Would equal values of the two types get equal cells? */
static bool
are_comparable(const Encoder *a, const Encoder *b)
{
	check_stack_depth();
	if (a->type == b->type)
		return true;
	if (a->family != b->family || a->family == FAMILY_OWN || a->part_count != b->part_count)
		return false;
	for (int i = 0; i < a->part_count; i++)
		if (!are_comparable(a->parts[i], b->parts[i]))
			return false;
	return true;
}

Tolerance
tolerance_for_types(const Oid types[2], Tolerance asked)
{
	bool has_fractions = false;

	for (int side = 0; side < 2; side++)
	{
		const Encoder *encoder = encoder_for_type(types[side]);

		if (encoder->family != FAMILY_NUMBER)
			return NO_TOLERANCE;
		has_fractions |= encoder->type == NUMERICOID || encoder->type == FLOAT4OID ||
						 encoder->type == FLOAT8OID;
	}
	return (Tolerance){has_fractions ? asked.fraction : 0, asked.absolute};
}

Encoding
encoding_for_types(const Oid types[2], Tolerance tolerance)
{
	const Encoder *a = encoder_for_type(types[0]);
	const Encoder *b = encoder_for_type(types[1]);

	if (!are_comparable(a, b))
		return ENCODE_AS_TEXT;
	if (a->type == b->type && (a->type == FLOAT4OID || a->type == FLOAT8OID))
		return ENCODE_FLOAT_BITS;
	if (tolerance.fraction >= SMALLEST_FRACTION_TO_CUT_FOR)
		return ENCODE_LEADING_DIGITS;
	if (tolerance.absolute >= SMALLEST_DISTANCE_TO_CUT_FOR)
		return ENCODE_LEADING_DECIMALS;
	return ENCODE_BY_VALUE;
}

Encoder *
encoder_for_column(Oid type, Encoding encoding)
{
	Encoder *encoder = encoder_for_type(type);

	if (encoding == ENCODE_AS_TEXT && encoder->family != FAMILY_TEXT)
		use_text(encoder);
	else if (encoding == ENCODE_FLOAT_BITS && encoder->type == FLOAT4OID)
		encoder->encode = encode_float4_bits;
	else if (encoding == ENCODE_FLOAT_BITS && encoder->type == FLOAT8OID)
		encoder->encode = encode_float8_bits;
	else if (encoding == ENCODE_LEADING_DIGITS && encoder->type == NUMERICOID)
		encoder->encode = encode_leading_digits;
	else if (encoding == ENCODE_LEADING_DECIMALS && encoder->type == NUMERICOID)
		encoder->encode = encode_leading_decimals;
	return encoder;
}

/* An anonymous record counts, because it may turn out to hold json. */
static bool
encodes_json(const Encoder *encoder)
{
	check_stack_depth();
	for (int i = 0; i < encoder->part_count; i++)
		if (encodes_json(encoder->parts[i]))
			return true;
	return encoder->type == JSONOID || encoder->type == RECORDOID;
}

bool
type_holds_json(Oid type)
{
	return encodes_json(encoder_for_type(type));
}
