/*
 * str.h
 *		A string that is not terminated, such as one inside a jsonb document.
 *
 * A Str does not own its bytes: a function that returns one points into what it was given.
 * Lengths and positions count bytes.  An empty Str still needs a pointer that is not NULL.
 */
#ifndef DBT_STATE_STR_H
#define DBT_STATE_STR_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"
#include "utils/builtins.h"

#include "compat.h"

typedef struct Str
{
	const char *data;
	int len;
} Str;

/* The arguments of a "%.*s" conversion. */
#define STR_ARGS(s) (s).len, (s).data

static inline Str
str_from(const char *cstring)
{
	return (Str) {cstring, (int) strlen(cstring)};
}

/* It is valid until the buffer grows, or is reset. */
static inline Str
str_of_buffer(const StringInfoData *buffer)
{
	return (Str) {buffer->data, buffer->len};
}

/* From one position up to, but not including, another.  The caller checks the bounds. */
static inline Str
str_slice(Str s, int from, int to)
{
	return (Str) {s.data + from, to - from};
}

/* From a position to the end.  The position may be the length, but no more. */
static inline Str
str_rest(Str s, int from)
{
	return str_slice(s, from, s.len);
}

static inline bool
str_equal(Str a, Str b)
{
	return a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

static inline bool
str_equal_nocase(Str a, Str b)
{
	return a.len == b.len && pg_strncasecmp(a.data, b.data, a.len) == 0;
}

/* Does it equal the C string? */
static inline bool
str_is(Str s, const char *cstring)
{
	return str_equal(s, str_from(cstring));
}

static inline bool
str_starts_with(Str s, Str prefix)
{
	return s.len >= prefix.len && memcmp(s.data, prefix.data, prefix.len) == 0;
}

/* Orders by bytes, as dbt's own listings do. */
static inline int
str_compare(Str a, Str b)
{
	int order = memcmp(a.data, b.data, Min(a.len, b.len));

	return order != 0 ? order : a.len - b.len;
}

/* The first position of c, or the length if there is none. */
static inline int
str_find(Str s, char c)
{
	const char *found = memchr(s.data, c, s.len);

	return found ? (int) (found - s.data) : s.len;
}

static inline bool
str_has(Str s, char c)
{
	return str_find(s, c) < s.len;
}

static inline void
str_append(StringInfo buffer, Str s)
{
	appendBinaryStringInfo(buffer, s.data, s.len);
}

/* Makes a terminated copy. */
static inline char *
str_to_cstring(Str s)
{
	return pnstrdup(s.data, s.len);
}

/* Makes a copy of type text. */
static inline Datum
str_to_datum(Str s)
{
	return PointerGetDatum(cstring_to_text_with_len(s.data, s.len));
}

/* The bytes of a text or other varlena, copied only if it is compressed or out of line. */
static inline Str
str_of_datum(Datum value)
{
	struct varlena *bytes = (struct varlena *) DatumGetPointer(value);

	if (unlikely(VARATT_IS_COMPRESSED(bytes) || VARATT_IS_EXTERNAL(bytes)))
		bytes = pg_detoast_datum_packed(bytes);
	return (Str) {VARDATA_ANY(bytes), (int) VARSIZE_ANY_EXHDR(bytes)};
}

extern bool str_has_any(Str s, const char *characters);

/* The last position of any of the characters, or -1. */
extern int str_find_last(Str s, const char *characters);

/* The first position of the needle, or -1. */
extern int str_search(Str s, Str needle);

/* Leaves out the white space at both ends. */
extern Str str_trim(Str s);

/*
 * Splits at each of the separator characters, into a new array.  Returns the number of parts,
 * which is at least one, since empty parts are kept.
 */
extern int str_split(Str s, const char *separators, Str **parts);

/* These take a list of C strings. */
extern char *join_words(const List *words, const char *separator);

/* For a message, as in: "a", "b". */
extern char *quoted_words(const List *words);
extern bool has_word(const List *words, const char *word);

#endif
