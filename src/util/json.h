/*
 * json.h
 *		Reading a jsonb document in place.
 *
 * A Json is a typed view of a value inside a detoasted document.  Nothing is
 * copied or allocated, and every accessor is safe on a value of any kind: what
 * is not there reads as missing or empty.
 */
#ifndef DBT_STATE_JSON_H
#define DBT_STATE_JSON_H

#include "miscadmin.h"
#include "utils/jsonb.h"

#include "util/str.h"

/* Bits, so that a set of them can say what a field may hold. */
typedef enum JsonKind
{
	JK_MISSING = 0,
	JK_NULL = 1 << 0,
	JK_FALSE = 1 << 1,
	JK_TRUE = 1 << 2,
	JK_NUMBER = 1 << 3,
	JK_STRING = 1 << 4,
	JK_ARRAY = 1 << 5,
	JK_OBJECT = 1 << 6
} JsonKind;

typedef uint32 JsonKinds;

#define JK_BOOLEAN (JK_FALSE | JK_TRUE)
#define JK_CONTAINER (JK_ARRAY | JK_OBJECT)

typedef struct Json
{
	const char *data;
	int len;
	JsonKind kind;
} Json;

#define MISSING_JSON ((Json) {"", 0, JK_MISSING})

/* A position among an object's members, in jsonb's key order, or an array's elements. */
typedef struct JsonCursor
{
	Str key;
	Json value;
	int index;

	const JEntry *keys; /* NULL for an array */
	const JEntry *values;
	const char *base;
	int count;
	uint32 key_offset;
	uint32 value_offset;
} JsonCursor;

/* A position in the union of two objects' keys.  The side that lacks the key is missing. */
typedef struct JsonPairCursor
{
	Str key;
	Json left;
	Json right;

	JsonCursor sides[2];
	bool has_more[2];
} JsonPairCursor;

#define foreach_json(cursor, container) \
	for (JsonCursor cursor = json_cursor(container); json_next(&(cursor));)

#define foreach_json_pair(cursor, left, right) \
	for (JsonPairCursor cursor = json_pair_cursor(left, right); json_pair_next(&(cursor));)

extern Json json_root(const Jsonb *document);
extern Json json_parse(const char *text);
extern Json json_member(Json object, Str key);
extern Json json_value_at(Json container, int index);
extern JsonCursor json_cursor(Json container);
extern JsonPairCursor json_pair_cursor(Json left, Json right);
extern bool json_pair_next(JsonPairCursor *cursor);

/* A string as it is; any other scalar as JSON writes it. */
extern Str json_scalar_text(Json value);

/* 0 for anything but a number, and infinite for one that is too large. */
extern float8 json_to_float(Json value);

/* The scalars in an array, or one scalar, as C strings.  Nulls are left out. */
extern List *json_words(Json value);

/* Equality and truth as Python has them, where 1, 1.0 and true are one value. */
extern bool json_equal(Json a, Json b);
extern bool json_is_truthy(Json value);

static inline Json
json_get(Json object, const char *key)
{
	return json_member(object, str_from(key));
}

static inline bool
json_is_set(Json value)
{
	return value.kind != JK_MISSING && value.kind != JK_NULL;
}

static inline Str
json_str(Json value)
{
	return value.kind == JK_STRING ? (Str) {value.data, value.len} : (Str) {"", 0};
}

static inline Json
json_of_str(Str s)
{
	return (Json) {s.data, s.len, JK_STRING};
}

static inline Json
json_of_bool(bool value)
{
	return (Json) {"", 0, value ? JK_TRUE : JK_FALSE};
}

static inline int
json_size(Json value)
{
	if (!(value.kind & JK_CONTAINER))
		return 0;
	return (int) JsonContainerSize((const JsonbContainer *) value.data);
}

/* Proves equality; unequal bytes prove nothing, since 1.0 is 1.00. */
static inline bool
json_same_bytes(Json a, Json b)
{
	return a.kind == b.kind && a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

/*
 * Starts loading both ends of a node, where all but its columns and code lie.  A manifest
 * is far larger than the cache, and waiting for memory is most of what reading it costs.
 * Unless it is inlined, GCC takes this for a function without effect and drops the call.
 */
static pg_attribute_always_inline void
json_prefetch(Json value)
{
	const int line = 64;
	const int reach = 20 * line;

	for (int offset = 0; offset < Min(reach, value.len / 2); offset += line)
	{
		__builtin_prefetch(value.data + offset);
		__builtin_prefetch(value.data + value.len - 1 - offset);
	}
}

/* The order of an object's keys in jsonb: shorter first, then by bytes. */
static inline int
json_key_order(Str a, Str b)
{
	if (a.len != b.len || a.len == 0)
		return a.len - b.len;
	if (a.data[0] != b.data[0])
		return (unsigned char) a.data[0] - (unsigned char) b.data[0];
	return memcmp(a.data, b.data, a.len);
}

/* The value that an entry describes, given where its bytes start and end.  See jsonb.h. */
static inline Json
json_decode(JEntry entry, const char *base, uint32 start, uint32 end)
{
	JsonKind kind;

	switch (entry & JENTRY_TYPEMASK)
	{
		case JENTRY_ISSTRING:
			kind = JK_STRING;
			break;
		case JENTRY_ISNUMERIC:
			start = INTALIGN(start);
			kind = JK_NUMBER;
			break;
		case JENTRY_ISCONTAINER:
			start = INTALIGN(start);
			kind = JsonContainerIsObject((const JsonbContainer *) (base + start)) ? JK_OBJECT :
																					JK_ARRAY;
			break;
		case JENTRY_ISBOOL_FALSE:
			kind = JK_FALSE;
			break;
		case JENTRY_ISBOOL_TRUE:
			kind = JK_TRUE;
			break;
		default:
			kind = JK_NULL;
			break;
	}
	return (Json) {base + start, (int) (end - start), kind};
}

static inline bool
json_next(JsonCursor *cursor)
{
	int index = cursor->index + 1;
	uint32 start;

	CHECK_FOR_INTERRUPTS();
	if (index >= cursor->count)
		return false;
	cursor->index = index;

	if (cursor->keys)
	{
		start = cursor->key_offset;
		JBE_ADVANCE_OFFSET(cursor->key_offset, cursor->keys[index]);
		cursor->key = (Str) {cursor->base + start, (int) (cursor->key_offset - start)};
	}
	start = cursor->value_offset;
	JBE_ADVANCE_OFFSET(cursor->value_offset, cursor->values[index]);
	cursor->value =
		json_decode(cursor->values[index], cursor->base, start, cursor->value_offset);
	return true;
}

#endif
