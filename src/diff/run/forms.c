/*
 * forms.c
 *		Plain SQL that tells equal values of a column apart as their cells do, or nearly.
 *
 * A type's own "=" will not do in general: it ignores the case of a citext, and takes a month
 * for 30 days.  So it serves only for the types listed here.  Any other goes by its text.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "utils/lsyscache.h"

#include "diff/run/forms.h"
#include "engine/packing.h"

/* Between these, and at zero, no arithmetic on a float8 overflows or underflows. */
#define SMALLEST_SAFE_NUMBER 1e-100
#define LARGEST_SAFE_NUMBER 1e100

/* In bytes.  The second is that of a SHA-256 in base64. */
#define LONGEST_PLAIN_TEXT 128
#define DIGEST_LENGTH 44

/* Each list ends with InvalidOid. */
static const Oid integer_types[] = {INT2OID, INT4OID, INT8OID, InvalidOid};
static const Oid decimal_types[] = {INT2OID, INT4OID, INT8OID, NUMERICOID, InvalidOid};
static const Oid float_types[] = {FLOAT4OID, FLOAT8OID, InvalidOid};
static const Oid string_types[] = {TEXTOID, VARCHAROID, BPCHAROID, InvalidOid};
static const Oid instant_types[] = {DATEOID, TIMESTAMPOID, TIMESTAMPTZOID, InvalidOid};

/* If both sides have one of these, "=" is exact. */
static const Oid plain_types[] = {INT2OID,	 INT4OID, INT8OID,		NUMERICOID,		FLOAT4OID,
								  FLOAT8OID, DATEOID, TIMESTAMPOID, TIMESTAMPTZOID, TIMEOID,
								  BOOLOID,	 UUIDOID, JSONBOID,		InvalidOid};

/* If both sides have one of these, each value has only one text. */
static const Oid one_spelling_types[] = {BYTEAOID,	   INTERVALOID,		MONEYOID,
										 INT2ARRAYOID, INT4ARRAYOID,	INT8ARRAYOID,
										 TEXTARRAYOID, VARCHARARRAYOID, InvalidOid};

/* These print alike under any settings, so they can be held against a string. */
static const Oid fixed_text_types[] = {INT2OID, INT4OID, INT8OID,	 NUMERICOID, UUIDOID,
									   BOOLOID, TEXTOID, VARCHAROID, BPCHAROID,	 InvalidOid};

static bool
are_among(const Oid types[2], const Oid *list)
{
	bool is_found[2] = {false, false};

	for (; OidIsValid(*list); list++)
		foreach_side(side)
			is_found[side] |= types[side] == *list;
	return is_found[PROD] && is_found[CI];
}

/* Are the cells of both types made of what they print? */
static bool
are_encoded_as_printed(const Oid types[2])
{
	return encoder_for_type(types[PROD])->family == FAMILY_TEXT &&
		   encoder_for_type(types[CI])->family == FAMILY_TEXT;
}

/*
 * A join would write each long text to a temporary file, so a digest takes its place.  A text
 * of the length of a digest gets one too, or it could pass for that of another.
 */
static char *
shortened(const char *text)
{
	return psprintf("CASE WHEN octet_length(%s) > %d OR octet_length(%s) = %d "
					"THEN encode(sha256(textsend(%s)), 'base64') ELSE %s END",
					text, LONGEST_PLAIN_TEXT, text, DIGEST_LENGTH, text, text);
}

/* The form of one side.  It clears is_exact if the form is not. */
static char *
form_sql(const char *name, const Oid types[2], Side side, Encoding encoding, bool *is_exact)
{
	bool is_one_type = types[PROD] == types[CI];
	const char *text = printed_value_sql(name);

	if (is_one_type && are_among(types, plain_types))
		return psprintf("%s::%s", name, format_type_extended(types[side], -1, 0));
	if (are_among(types, integer_types))
		return psprintf("%s::pg_catalog.int8", name);
	if (are_among(types, decimal_types))
		return psprintf("%s::pg_catalog.numeric", name);
	if (are_among(types, instant_types))
		return psprintf(types[side] == TIMESTAMPTZOID ? "(%s AT TIME ZONE 'UTC')" :
														"%s::pg_catalog.timestamp",
						name);

	if (are_among(types, fixed_text_types) ||
		are_among((Oid[]){types[side], types[side]}, string_types))
		text = psprintf("%s::pg_catalog.text", name);
	*is_exact = are_among(types, fixed_text_types) || are_encoded_as_printed(types) ||
				(is_one_type && are_among(types, one_spelling_types));

	/* The settings may make a time print as a string is spelt, so those forms never match. */
	if (encoding == ENCODE_AS_TEXT && !*is_exact)
		text = psprintf("('%s' || %s)", side_names[side], text);
	return psprintf("(%s COLLATE pg_catalog.\"C\")", shortened(text));
}

static bool
is_safe_number(float8 number)
{
	return number == 0 || (number >= SMALLEST_SAFE_NUMBER && number <= LARGEST_SAFE_NUMBER);
}

ColumnForm
form_of_column(const DiffPlan *plan, int index)
{
	const Column *column = list_nth(plan->columns->compared, index);
	Oid types[2] = {getBaseType(column->types[PROD]), getBaseType(column->types[CI])};
	ColumnForm form = {.is_exact = true, .tolerance = plan->tolerances[index]};

	foreach_side(side)
		form.sql[side] = form_sql(always_quoted(column->name), types, side,
								  plan->rows.encodings[index], &form.is_exact);
	if (form.is_exact && is_safe_number(form.tolerance.fraction) &&
		is_safe_number(form.tolerance.absolute))
	{
		if (are_among(types, decimal_types))
			form.number_type = "pg_catalog.numeric";
		else if (are_among(types, float_types))
			form.number_type = "pg_catalog.float8";
	}
	return form;
}

static char *
number_sql(const ColumnForm *form, float8 number)
{
	return psprintf("'%s'::%s", double_to_shortest_decimal(number), form->number_type);
}

static char *
safe_number_condition(const ColumnForm *form, const char *number)
{
	return psprintf("(%s = 0 OR abs(%s) BETWEEN %s AND %s)", number, number,
					number_sql(form, SMALLEST_SAFE_NUMBER),
					number_sql(form, LARGEST_SAFE_NUMBER));
}

/* The WHENs that apply the tolerance to two unequal numbers, as within_tolerance does. */
static char *
tolerance_cases(const ColumnForm *form, const char *prod, const char *ci)
{
	const char *a = psprintf("%s::%s", prod, form->number_type);
	const char *b = psprintf("%s::%s", ci, form->number_type);

	return psprintf("WHEN NOT (%s AND %s) THEN '" VALUES_IN_DOUBT "' "
					"WHEN abs(%s - %s) <= greatest(%s, %s * greatest(abs(%s), abs(%s))) "
					"THEN '" VALUES_EQUAL "'",
					safe_number_condition(form, a), safe_number_condition(form, b), a, b,
					number_sql(form, form->tolerance.absolute),
					number_sql(form, form->tolerance.fraction), a, b);
}

char *
verdict_on_forms(const ColumnForm *form, const char *prod, const char *ci)
{
	bool is_tolerant = tolerance_is_set(form->tolerance);
	bool is_decided = form->is_exact && (!is_tolerant || form->number_type);

	return psprintf("CASE WHEN %s IS NOT DISTINCT FROM %s THEN '" VALUES_EQUAL "' "
					"WHEN %s IS NULL OR %s IS NULL THEN '" VALUES_DIFFER "' %s ELSE '%s' END",
					prod, ci, prod, ci,
					is_decided && is_tolerant ? tolerance_cases(form, prod, ci) : "",
					is_decided ? VALUES_DIFFER : VALUES_IN_DOUBT);
}
