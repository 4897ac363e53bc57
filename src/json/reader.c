/*
 * reader.c
 *		JSON's grammar, by recursive descent.
 */
#include "postgres.h"

#include "catalog/pg_conversion.h"
#include "catalog/pg_namespace.h"
#include "mb/pg_wchar.h"

#include "json/input.h"
#include "json/reader.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static inline const char *read_value(JsonInput *input, const char *at, int depth);

static inline const char *
skip_space(const JsonInput *input, const char *at)
{
	/* dbt writes one space after each comma and colon, or none. */
	if (json_byte_at(input, at) == ' ')
		at++;
	if (likely(json_byte_at(input, at) > ' '))
		return at;
	for (; at < input->end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'); at++)
		CHECK_FOR_INTERRUPTS();
	return at;
}

static inline bool
is_word_at(const JsonInput *input, const char *at, const char *word)
{
	return (Size) (input->end - at) >= strlen(word) && memcmp(at, word, strlen(word)) == 0;
}

/* Reads null, true or false. */
static inline const char *
read_literal(JsonInput *input, const char *at, const char *word, JEntry type)
{
	if (!is_word_at(input, at, word))
		refuse_json_token(input, at, "a value");
	jsonb_writer_end_child(&input->writer, type, input->writer.values.len);
	return at + strlen(word);
}

/* Reads a float that Python writes and JSON lacks.  It becomes a string, as in to_jsonb. */
static const char *
read_special_float(JsonInput *input, const char *at, const char *word)
{
	JsonbWriter *writer = &input->writer;
	Size start = writer->values.len;

	if (!is_word_at(input, at, word))
		refuse_json_token(input, at, "a value");
	for (; *word; word++, at++)
		jsonb_buffer_append_byte(&writer->values, *word);
	jsonb_writer_end_child(writer, JENTRY_ISSTRING, start);
	return at;
}

/* Raises if the container, which is the depth-th from the top, is nested too deep. */
static OpenContainer
open_container(JsonInput *input, const char *at, int depth)
{
	check_stack_depth();
	if (depth > MAX_JSON_NESTING)
		refuse_json(
			input, at,
			psprintf("arrays and objects are nested more than %d deep", MAX_JSON_NESTING));
	return jsonb_writer_open(&input->writer);
}

/* Like each read_ function, this starts at the value's first byte and returns its end. */
static const char *
read_array(JsonInput *input, const char *at, int depth)
{
	OpenContainer array = open_container(input, at, depth);

	at = skip_space(input, at + 1);
	if (json_byte_at(input, at) != ']')
	{
		at = read_value(input, at, depth);
		while (json_byte_at(input, at) == ',')
			at = read_value(input, at + 1, depth);
		if (json_byte_at(input, at) != ']')
			refuse_json_token(input, at, "\",\" or \"]\"");
	}
	jsonb_writer_close_array(&input->writer, array);
	return at + 1;
}

/* Reads a key and its value, with the white space around them. */
static pg_attribute_always_inline const char *
read_member(JsonInput *input, const char *at, int depth)
{
	at = skip_space(input, at);
	if (json_byte_at(input, at) != '"')
		refuse_json_token(input, at, "a key in double quotes");
	at = skip_space(input, read_json_string(input, at));
	if (json_byte_at(input, at) != ':')
		refuse_json_token(input, at, "\":\"");
	return read_value(input, at + 1, depth);
}

static const char *
read_object(JsonInput *input, const char *at, int depth)
{
	OpenContainer object = open_container(input, at, depth);

	at = skip_space(input, at + 1);
	if (json_byte_at(input, at) != '}')
	{
		at = read_member(input, at, depth);
		while (json_byte_at(input, at) == ',')
			at = read_member(input, at + 1, depth);
		if (json_byte_at(input, at) != '}')
			refuse_json_token(input, at, "\",\" or \"}\"");
	}
	jsonb_writer_close_object(&input->writer, object);
	return at + 1;
}

/* Reads a value with no white space before it. */
static inline const char *
read_bare_value(JsonInput *input, const char *at, int depth)
{
	char first = json_byte_at(input, at);

	switch (first)
	{
		case '"':
			return read_json_string(input, at);
		case '{':
			return read_object(input, at, depth + 1);
		case '[':
			return read_array(input, at, depth + 1);
		case 'n':
			return read_literal(input, at, "null", JENTRY_ISNULL);
		case 't':
			return read_literal(input, at, "true", JENTRY_ISBOOL_TRUE);
		case 'f':
			return read_literal(input, at, "false", JENTRY_ISBOOL_FALSE);
		case 'N':
			return read_special_float(input, at, "NaN");
		case 'I':
			return read_special_float(input, at, "Infinity");
		case '-':
			if (json_byte_at(input, at + 1) == 'I')
				return read_special_float(input, at, "-Infinity");
			return read_json_number(input, at);
		default:
			if (first < '0' || first > '9')
				refuse_json_token(input, at, "a value");
			return read_json_number(input, at);
	}
}

/* Reads a value that lies in so many containers, with the white space around it. */
static inline const char *
read_value(JsonInput *input, const char *at, int depth)
{
	CHECK_FOR_INTERRUPTS();
	return skip_space(input, read_bare_value(input, skip_space(input, at), depth));
}

Jsonb *
read_json(Str contents, const char *file_name)
{
	int encoding = GetDatabaseEncoding();
	JsonInput input = {
		.start = contents.data,
		.end = contents.data + contents.len,
		.needs_conversion = encoding != PG_UTF8 && encoding != PG_SQL_ASCII,
	};
	const char *end;

	if (input.needs_conversion)
		input.conversion = FindDefaultConversion(PG_CATALOG_NAMESPACE, PG_UTF8, encoding);
	for (; is_word_at(&input, input.start, BYTE_ORDER_MARK);
		 input.start += strlen(BYTE_ORDER_MARK))
		CHECK_FOR_INTERRUPTS();

	/* An artifact is a little larger as jsonb. */
	jsonb_writer_begin(&input.writer, file_name, (Size) contents.len + contents.len / 2);
	end = read_value(&input, input.start, 0);
	if (end < input.end)
		refuse_json_token(&input, end, "the end of the file");
	return jsonb_writer_end(&input.writer);
}
