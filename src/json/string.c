/*
 * string.c
 *		A JSON string as text in the database's encoding.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"

#include "json/input.h"

/* A long string is read in stretches, with checks for interrupts and size between them. */
#define STRETCH_BYTES 4096

#define REPLACEMENT_CHARACTER 0xFFFD
#define UNICODE_ESCAPE_LENGTH 6 /* \uXXXX */

#define EACH_BYTE(byte) (UINT64CONST(0x0101010101010101) * (byte))

/* Whether a byte stands for itself, in JSON and in every encoding that a database can have. */
static inline bool
is_plain(char byte)
{
	return !IS_HIGHBIT_SET(byte) && byte >= ' ' && byte != '"' && byte != '\\';
}

/*
 * Tests eight bytes as is_plain does, and sets the high bit of the first that fails.  A byte's
 * subtraction borrows only if it fails, so the marks can be wrong only after that one.
 */
static inline uint64
mark_first_special_byte(const char *bytes)
{
	uint64 word;

	memcpy(&word, bytes, sizeof(word));
#ifdef WORDS_BIGENDIAN
	word = pg_bswap64(word);
#endif
	return (word | (word - EACH_BYTE(' ')) | ((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
			((word ^ EACH_BYTE('\\')) - EACH_BYTE(1))) &
		   EACH_BYTE(HIGHBIT);
}

/* Copies the plain bytes that the text starts with, up to the limit, and returns their end. */
static inline const char *
copy_plain_bytes(JsonbBuffer *out, const char *at, const char *limit)
{
	Size most = limit - at;
	char *to = jsonb_buffer_reserve(out, most);
	Size len = 0;

	for (; len + sizeof(uint64) <= most; len += sizeof(uint64))
	{
		uint64 marks = mark_first_special_byte(at + len);

		memcpy(to + len, at + len, sizeof(uint64));
		if (marks != 0)
		{
			len += pg_rightmost_one_pos64(marks) / BITS_PER_BYTE;
			out->len += len;
			return at + len;
		}
	}
	for (; len < most && is_plain(at[len]); len++)
		to[len] = at[len];
	out->len += len;
	return at + len;
}

/*
 * Appends valid UTF-8 in the database's encoding.  Returns how many of the bytes it took, which
 * is fewer than len if the encoding lacks a character.
 */
static int
append_converted(JsonInput *input, const char *utf8, int len)
{
	JsonbBuffer *out = &input->writer.values;
	int room = len * MAX_CONVERSION_GROWTH + 1;
	char *to = jsonb_buffer_reserve(out, room);
	int converted;

	if (!input->needs_conversion)
	{
		memcpy(to, utf8, len);
		out->len += len;
		return len;
	}
	if (!OidIsValid(input->conversion))
		return 0;
	converted = pg_do_encoding_conversion_buf(input->conversion, PG_UTF8, GetDatabaseEncoding(),
											  (unsigned char *) utf8, len, (unsigned char *) to,
											  room, true);
	out->len += strlen(to);
	return converted;
}

pg_noreturn static void
refuse_character(const JsonInput *input, const char *at)
{
	refuse_json(input, at,
				psprintf("the database's encoding, %s, cannot hold this character",
						 GetDatabaseEncodingName()));
}

/* Reads the characters outside ASCII that the text starts with, up to about the limit. */
static const char *
read_wide_characters(JsonInput *input, const char *at, const char *limit)
{
	const char *end = at;
	int converted;

	while (end < limit && IS_HIGHBIT_SET(*end))
	{
		int len = pg_encoding_verifymbchar(PG_UTF8, end, (int) (input->end - end));

		if (len < 0)
			refuse_json(input, end, "the text is not UTF-8");
		end += len;
	}
	converted = append_converted(input, at, (int) (end - at));
	if (at + converted < end)
		refuse_character(input, at + converted);
	return end;
}

/* The UTF-16 code unit of a \uXXXX at this position, or -1 if there is none. */
static int
code_unit_at(const JsonInput *input, const char *at)
{
	int unit = 0;

	if (input->end - at < UNICODE_ESCAPE_LENGTH || at[0] != '\\' || at[1] != 'u')
		return -1;
	for (int i = 2; i < UNICODE_ESCAPE_LENGTH; i++)
	{
		char digit = at[i];

		if (digit >= '0' && digit <= '9')
			unit = unit * 16 + (digit - '0');
		else if (digit >= 'a' && digit <= 'f')
			unit = unit * 16 + (digit - 'a' + 10);
		else if (digit >= 'A' && digit <= 'F')
			unit = unit * 16 + (digit - 'A' + 10);
		else
			return -1;
	}
	return unit;
}

/* Python writes \u0000 and half a surrogate pair, but no text in Postgres can hold them. */
static const char *
read_unicode_escape(JsonInput *input, const char *at)
{
	const char *end = at + UNICODE_ESCAPE_LENGTH;
	int unit = code_unit_at(input, at);
	pg_wchar character = unit;
	unsigned char utf8[MAX_MULTIBYTE_CHAR_LEN + 1] = {0};
	int len;

	if (unit < 0)
		refuse_json(input, at, "a Unicode escape needs four hexadecimal digits");

	if (is_utf16_surrogate_first(unit) && is_utf16_surrogate_second(code_unit_at(input, end)))
	{
		character = surrogate_pair_to_codepoint(unit, code_unit_at(input, end));
		end += UNICODE_ESCAPE_LENGTH;
	}
	else if (unit == 0 || is_utf16_surrogate_first(unit) || is_utf16_surrogate_second(unit))
		character = REPLACEMENT_CHARACTER;

	len = (int) strlen((char *) unicode_to_utf8(character, utf8));
	if (len == 1)
		jsonb_buffer_append_byte(&input->writer.values, (char) character);
	else if (append_converted(input, (char *) utf8, len) < len)
		refuse_character(input, at);
	return end;
}

/* Starts at the backslash, appends the character, and returns the end of the escape. */
static const char *
read_escape(JsonInput *input, const char *at)
{
	static const char meanings[PG_UINT8_MAX + 1] = {
		['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
		['f'] = '\f', ['n'] = '\n',	 ['r'] = '\r', ['t'] = '\t',
	};
	unsigned char letter = json_byte_at(input, at + 1);

	if (letter == 'u')
		return read_unicode_escape(input, at);
	if (meanings[letter] == '\0')
		refuse_json_token(input, at + 1, "a valid escape after the backslash");
	jsonb_buffer_append_byte(&input->writer.values, meanings[letter]);
	return at + 2;
}

/* Reads what ended a run of plain bytes, unless that was the limit or the closing quote. */
static pg_noinline const char *
read_special_bytes(JsonInput *input, const char *at, const char *limit)
{
	CHECK_FOR_INTERRUPTS();
	jsonb_writer_check_size(&input->writer);
	if (json_byte_at(input, at) == '\0')
		refuse_json_token(input, at, "the end of the string");
	if (at == limit)
		return at;
	if (*at == '\\')
		return read_escape(input, at);
	if (IS_HIGHBIT_SET(*at))
		return read_wide_characters(input, at, limit);
	refuse_json(input, at,
				"a line break or other control character in a string must be escaped");
}

const char *
read_json_string(JsonInput *input, const char *at)
{
	JsonbWriter *writer = &input->writer;
	Size start = writer->values.len;

	Assert(*at == '"');
	at++;
	for (;;)
	{
		const char *limit = at + Min(input->end - at, STRETCH_BYTES);

		at = copy_plain_bytes(&writer->values, at, limit);
		if (likely(json_byte_at(input, at) == '"'))
			break;
		at = read_special_bytes(input, at, limit);
	}
	jsonb_writer_end_child(writer, JENTRY_ISSTRING, start);
	return at + 1;
}
