/*
 * rowspec.c
 *		Which rows and columns are to be read, and how their values become cells.
 */
#include "postgres.h"

#include "diff/read/message.h"
#include "diff/read/rowspec.h"

RowSpec
rowspec_of_keys(const RowSpec *spec)
{
	RowSpec keys = *spec;

	keys.columns = list_copy(spec->columns);
	keys.columns = list_truncate(keys.columns, rowspec_key_width(spec));
	return keys;
}

char *
rowspec_condition(const RowSpec *spec, TupleDesc columns)
{
	if (spec->event_time == NULL)
		return pstrdup("true");
	return psprintf("(%s OR %s IS NULL)",
					span_condition(time_column(columns, spec->event_time), spec->window),
					quote_identifier(spec->event_time));
}

Json
rowspec_to_json(const RowSpec *spec)
{
	int count = list_length(spec->columns);
	int64 *encodings = palloc(count * sizeof(int64));
	JsonBuilder message = {0};

	for (int i = 0; i < count; i++)
		encodings[i] = spec->encodings[i];
	json_begin_object(&message);
	json_add_member(&message, "columns", json_of_cstrings(spec->columns));
	message_add_integers(&message, "encodings", encodings, count);
	json_add_member(&message, "key_count", json_of_integer(spec->key_count));
	message_add_text(&message, "event_time", spec->event_time);
	message_add_span(&message, spec->window);
	message_add_text(&message, "buckets",
					 spec->buckets ? bucket_numbers_to_text(spec->buckets) : NULL);
	json_add_member(&message, "bucket_bits",
					json_of_integer(spec->buckets ? spec->buckets->bits : 0));
	json_add_member(&message, "skips_buckets", json_of_bool(spec->skips_buckets));
	return json_end(&message);
}

RowSpec
rowspec_from_json(Json message)
{
	RowSpec spec = {.columns = message_names(message, "columns")};
	int count = list_length(spec.columns);
	int64 *numbers = palloc(count * sizeof(int64));
	Encoding *encodings = palloc(count * sizeof(Encoding));
	const char *buckets = message_text(message, "buckets");

	message_integers(message, "encodings", numbers, count);
	for (int i = 0; i < count; i++)
	{
		if (numbers[i] < 0 || numbers[i] >= ENCODING_COUNT)
			bad_argument(errmsg("there is no encoding " INT64_FORMAT, numbers[i]));
		encodings[i] = (Encoding) numbers[i];
	}
	spec.encodings = encodings;
	spec.key_count = (int) message_integer(message, "key_count", 0, count);
	spec.event_time = message_text(message, "event_time");
	spec.window = message_span(message);
	if (buckets)
		spec.buckets = bucket_set_from_text(
			(int) message_integer(message, "bucket_bits", 0, MAX_BUCKET_BITS),
			str_from(buckets));
	spec.skips_buckets = message_member(message, "skips_buckets", JK_BOOLEAN).kind == JK_TRUE;
	return spec;
}
