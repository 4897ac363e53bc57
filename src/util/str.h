/*
 * str.h
 *		A string that is not terminated, such as one inside a jsonb document.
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

static inline Str
str_of_buffer(const StringInfoData *buffer)
{
	return (Str) {buffer->data, buffer->len};
}

static inline Str
str_slice(Str s, int from, int to)
{
	return (Str) {s.data + from, to - from};
}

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

/* Byte order, which is the order of dbt's own listings. */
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

static inline char *
str_to_cstring(Str s)
{
	return pnstrdup(s.data, s.len);
}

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
extern int str_find_last(Str s, const char *characters);
extern int str_search(Str s, Str needle);
extern Str str_trim(Str s);
extern int str_split(Str s, const char *separators, Str **parts);

/* These take a list of C strings. */
extern char *join_words(const List *words, const char *separator);
extern bool has_word(const List *words, const char *word);

#endif
